// The files that sentence-transformers adds to a checkpoint.

#include "variant.h"

namespace enc8::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kModule = "sentence_bert_config.json";
constexpr const char* kModel = "config_sentence_transformers.json";

TEST_CASE("What sentence-transformers 6 writes for an ordinary model changes nothing") {
  Variant saved("sentence");
  saved.write(
      kModule,
      json::parse(R"({"transformer_task": "feature-extraction", "module_output_name": "token_embeddings",
      "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
      "processing_kwargs": {}, "unpad_inputs": false, "model_args": {"torch_dtype": "float32"}})"));
  saved.write(kModel, json::parse(R"({"model_type": "SentenceTransformer", "similarity_fn_name": "cosine",
      "__version__": {"sentence_transformers": "6.3.0"}, "prompts": {}, "default_prompt_name": null})"));
  saved.write("1_Pooling/config.json",
              {{"embedding_dimension", 32}, {"pooling_mode", "mean"}, {"include_prompt", true}});
  saved.write("2_Normalize/config.json", {{"module_input_name", "sentence_embedding"}});
  CHECK(same_file(saved.convert(), fixture("sentence")));
}

TEST_CASE("The Transformer module's settings are applied or refused, under each of their file's names") {
  const std::string model =
      GENERATE("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet");
  const std::string file = "sentence_" + model + "_config.json";
  Variant limited("sentence");
  limited.write(kModule, json::object()).set("max_seq_length", 9, file);
  CHECK(limited.convert().source.tokenizer.value().max_tokens == 9);
  CHECK(
      limited.set("tokenizer_args/model_max_length", 7, file).convert().source.tokenizer.value().max_tokens ==
      7);
  CHECK_REFUSED(limited.set("query_length", 5, file).convert(), file + " sets query_length");
}

TEST_CASE("A module's setting that is not implemented is refused by name") {
  struct Change {
    const char *file, *pointer, *value, *message;
  };
  const Change changes[] = {
      {kModule, "processing_kwargs/text/add_special_tokens", "false", "processing_kwargs"},
      {kModule, "config_args/num_hidden_layers", "1", "config_args.num_hidden_layers"},
      {kModule, "model_kwargs/variant", R"("tuned")", "model_kwargs.variant"},
      {kModule, "processor_kwargs/do_lower_case", "false", "processor_kwargs.do_lower_case"},
      {kModule, "tokenizer_name_or_path", R"("other")", "tokenizer_name_or_path"},
      {kModule, "transformer_task", R"("fill-mask")", "transformer_task"},
      {kModule, "module_output_name", R"("sentence_embedding")", "module_output_name"},
      {kModule, "modality_config/text", R"({"method": "forward", "method_output_name": "pooler_output"})",
       "pooler_output"},
      {kModule, "modality_config/message", R"({"method": "forward"})", "modality_config.message"},
      {kModule, "unforeseen", "false", "unforeseen"},
      {"1_Pooling/config.json", "unforeseen", "1", "unforeseen"},
      {"1_Pooling/config.json", "pooling_mode_unforeseen", "true", "pooling_mode_unforeseen"},
      {"2_Normalize/config.json", "module_input_name", R"("token_embeddings")", "module_input_name"},
      {"2_Normalize/config.json", "module_output_name", R"("unit")", "module_output_name"},
      {"modules.json", "0/type", R"("own.Transformer")", "own.Transformer"},
      {"modules.json", "2/type", R"("sentence_transformers.models.Router")", "Router"},
      {kModel, "truncate_dim", "0", "truncate_dim"},
      {kModel, "model_type", R"("SparseEncoder")", "SparseEncoder"},
      {kModel, "default_prompt_name", R"("absent")", "not among its prompts"},
  };
  for (const Change& change : changes) {
    Variant changed("sentence");
    fs::create_directory(changed.folder / "2_Normalize");
    CHECK_REFUSED(changed.set(change.pointer, json::parse(change.value), change.file).convert(),
                  change.message);
  }
}

TEST_CASE("A key that sentence-transformers ignores is harmless, unless a later version wrote it") {
  Variant noted("sentence");
  CHECK(same_file(noted.set("unforeseen", 1, kModel).convert(), fixture("sentence")));
  CHECK_REFUSED(noted.set("__version__/sentence_transformers", "99.0.0", kModel).convert(), "unforeseen");
}

TEST_CASE("The Transformer module may have a folder of its own") {
  Variant nested("sentence");
  fs::create_directory(nested.folder / "0_Transformer");
  for (const char* file : {"config.json", "model.safetensors", "tokenizer_config.json", "vocab.txt"})
    fs::rename(nested.folder / file, nested.folder / "0_Transformer" / file);
  nested.set("0/path", "0_Transformer", "modules.json");
  CHECK(same_file(Converted(tools::import_model(nested.folder.path(), {})), fixture("sentence")));

  nested.write("0_Transformer/adapter_config.json", json::object());
  CHECK_REFUSED(tools::import_model(nested.folder.path(), {}), "adapter_config.json");
}

TEST_CASE("--pooling keeps a model's normalizing, and drops no other module") {
  Variant sentence("sentence");
  sentence.flags.pooling = "mean";
  CHECK(same_file(sentence.convert(), fixture("sentence")));
  sentence.flags.pooling = "first";
  CHECK(sentence.convert().source.head.pooling == std::vector{tools::PoolingMode::kFirstToken});
  CHECK(sentence.convert().source.head.steps.at(0).normalize);
  CHECK_REFUSED(sentence.set("2/type", "sentence_transformers.models.CNN", "modules.json").convert(), "CNN");
  sentence.flags.pooling = "none";
  CHECK(sentence.convert().source.config.head == HeadKind::kNone);

  Variant plain("bert");
  plain.flags.pooling = "mean";
  CHECK(plain.convert().source.head.steps.empty());
}

TEST_CASE("A cross-encoder's module says that it classifies") {
  Variant reranker("bert");
  reranker.set("architectures", nullptr).set("transformer_task", "sequence-classification", kModule);
  CHECK(same_file(reranker.convert(), fixture("bert")));
  reranker.set("activation_fn", "torch.nn.modules.activation.Sigmoid", kModel);
  CHECK(reranker.convert().source.config.scoring == Scoring::kSigmoid);
  CHECK_REFUSED(reranker.set("activation_fn", "own.Sigmoid", kModel).convert(), "activation_fn");
}

}  // namespace
}  // namespace enc8::testing
