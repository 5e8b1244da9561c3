// Inputs from text files.

#include "cli/program.h"
#include "io/npy.h"

namespace enc8::testing {
namespace {

TEST_CASE_METHOD(Program, "embed and tokenize match Hugging Face, however the lines end") {
  const std::string model = convert("sentence");
  Case example = fixture_cases("sentence")["plain"];
  std::string ids;
  for (size_t i = 0; i < example["ids"].size(); ++i) {
    const auto id = static_cast<int>(example["ids"][i]);
    if (example["attention_mask"][i] != 0) ids += std::to_string(id) + (id == 3 ? "\n" : " ");
  }
  for (const std::string& text :
       {kTexts, std::string("\xef\xbb\xbfThe cats sat on a mat.\r\n\r\nbad dog\r\na zebra ran"),
        std::string("The cats sat on a mat.\r\r\nbad dog\na zebra ran\r")}) {
    const std::string file = folder.write("texts.txt", text);
    CHECK(succeed({"tokenize", model, "--text-file", file}) == ids);
    succeed({"embed", model, "--text-file", file, "-o", output});
    check_close(result(), example["head"], 32);
  }

  const std::vector<float> once = result();
  succeed({"embed", model, "--text-file", folder.write("many.txt", repeat(kTexts, 75)), "--threads", "2",
           "-o", output});
  const std::vector<float> many = result();
  REQUIRE(many.size() == 75 * once.size());
  CHECK(same_bits(std::span(many).last(once.size()), once));

  succeed({"embed", model, "--text-file", folder.write("none.txt", ""), "-o", output});
  CHECK(tools::NpyArray::read(output).shape() == std::vector<size_t>{0, 32});
  fail({"embed", model, "--text-file", folder.write("latin.txt", "caf\xe9\n"), "-o", output}, 1, "UTF-8");
  fail({"tokenize", convert("roberta"), "--text-file", folder / "texts.txt"}, 1, "token ids");
  fail({"embed", convert("bert"), "--text-file", folder / "texts.txt", "-o", output}, 1, "--pooling");
  fail({"classify", model, "--text-file", folder / "texts.txt"}, 1, "no classification head");
}

TEST_CASE_METHOD(Program, "A line past the limit is refused by its number, unless --truncate is given") {
  const std::string model = convert("sentence"), fitting = repeat("dog ", 22);
  const std::string texts = folder.write("texts.txt", repeat("cat\n", 300) + fitting + "cat\n");
  fail({"embed", model, "--text-file", texts, "-o", output}, 1,
       "texts.txt\", line 301: the text is longer than the model's limit of 24 tokens");
  CHECK_THAT(errors, ContainsSubstring("--truncate"));
  CHECK(!std::filesystem::exists(output));
  fail({"tokenize", model, "--text-file", texts}, 1, "line 301");
  fail({"check", model, "--against", fixture_folder("sentence"), "--text-file", texts}, 1, "line 301");

  succeed({"embed", model, "--text-file", folder.write("fitting.txt", fitting), "-o", output});
  const std::vector<float> expected = result();
  succeed({"embed", model, "--text-file", texts, "--truncate", "-o", output});
  const std::vector<float> rows = result();
  CHECK(same_bits(std::span(rows).last(32), expected));
}

TEST_CASE_METHOD(Program, "A pair counts as a whole against the limit") {
  const std::string model = convert("bert"), half = folder.write("half.txt", "a\n" + repeat(".", 11));
  const Words pairs = {model, "--text-file", half, "--pair-file", half};
  fail(Words{"classify"} + pairs, 1, "line 2: the pair is longer");
  CHECK(succeed(Words{"tokenize", "--truncate"} + pairs) ==
        "2 5 3 5 3\n2 " + repeat("14 ", 10) + "3 " + repeat("14 ", 11) + "3\n");
}

}  // namespace
}  // namespace enc8::testing
