# Downloads a pinned checkpoint from Hugging Face, into <folder>/<name>:
#   cmake -DINTO=<folder> -P download_checkpoint.cmake <name>

cmake_minimum_required(VERSION 3.25)

# The repository, its revision, then each file with its SHA-256.
set(detr-resnet-50 facebook/detr-resnet-50 1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b
  config.json               e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6
  preprocessor_config.json  0673fea2a6d3cf92cdbab3c7426c0ecdf8a4729a2a4d5199033dcd66a2b8759b
  model.safetensors         830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81)
set(all-MiniLM-L6-v2 sentence-transformers/all-MiniLM-L6-v2 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  config.json               953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41
  model.safetensors         53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db
  modules.json              84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf
  1_Pooling/config.json     4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23
  sentence_bert_config.json fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7
  tokenizer.json            be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037
  tokenizer_config.json     acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b)

set(name ${CMAKE_ARGV4})
list(POP_FRONT ${name} repository revision)
message(STATUS "Fetching ${repository}")
file(LOCK ${INTO}/${name}.lock)  # presets share the folder
while(${name})
  list(POP_FRONT ${name} file sha256)
  # Does nothing where the file is there already.
  file(DOWNLOAD https://huggingface.co/${repository}/resolve/${revision}/${file} ${INTO}/${name}/${file}
       EXPECTED_HASH SHA256=${sha256} TLS_VERIFY ON)
endwhile()
