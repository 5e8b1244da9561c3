#include <fcntl.h>

#include <iostream>
#include <sstream>

#include "cli/commands.h"
#include "io/json.h"
#include "io/npy.h"
#include "io/scratch.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

const std::string kTexts = "The cats sat on a mat.\n\nbad dog\na zebra ran\n";  // those of the fixtures

struct Program {
  int call(const Words& words) {
    std::ostringstream out_stream, error_stream;
    const int code = tools::run_program(words, out_stream, error_stream);
    out = out_stream.str();
    errors = error_stream.str();
    return code;
  }

  const std::string& succeed(const Words& words) {
    const int code = call(words);
    INFO(errors);
    REQUIRE(code == 0);
    return out;
  }

  void fail(const Words& words, int code, const std::string& text) {
    CHECK(call(words) == code);
    CHECK_THAT(errors, ContainsSubstring(text));
    CHECK(out.empty());
  }

  std::string convert(const std::string& name) {
    succeed({"convert", fixture_folder(name), "-o", folder / (name + ".enc8")});
    return folder / (name + ".enc8");
  }

  // As NumPy's type `descr`, whose values are of type T.
  template <class T = float>
  std::string save(const std::string& name, const Array& array, const std::string& descr = "<f4") const {
    std::string header = "{'descr': '" + descr + "', 'fortran_order': False, 'shape': (";
    for (const size_t size : array.shape) header += std::to_string(size) + ", ";
    header += ")}\n";
    const std::vector<T> values(array.values.begin(), array.values.end());
    return folder.write(
        name, std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
                  std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
  }

  std::vector<float> result() const { return tools::NpyArray::read(output).floats(); }

  Scratch folder;
  std::string output = folder / "out.npy";
  std::string out, errors;
};

struct Detr : Program {
  Words with(Words words) const {
    words.insert(words.begin() + 1, {model, "--input", src, "--batch-first"});
    return words;
  }

  std::string model = convert("detr");
  Case example = fixture_cases("detr")["grid"];
  std::string src = save("src.npy", example.arrays["src"]);
  std::string pos = save<double>("pos.npy", example.arrays["pos"], "<f8");
  std::string padding = save<uint8_t>("padding.npy", example.arrays["key_padding_flags"], "|b1");
};

TEST_CASE_METHOD(Detr, "run takes masks of any type, and positions given or made") {
  Array addends = example.arrays["key_padding_flags"], kept = addends;
  for (float& value : addends.values) value *= -1e9f;
  for (float& value : kept.values) value = 1 - value;
  const std::pair<std::string, std::string> masks[] = {
      {"--key-padding-mask", padding},
      {"--key-padding-mask", save<int64_t>("integers.npy", example.arrays["key_padding_flags"], "<i8")},
      {"--key-padding-mask", save("addends.npy", addends)},
      {"--attention-mask", save("kept.npy", kept)}};
  for (const auto& [flag, file] : masks) {
    succeed(with({"run", "--pos", pos, flag, file, "-o", output}));
    check_close(result(), example["expected"], 32);
    succeed(
        with({"run", "--sine-pos", "4x5", flag, file, "--threads", "2", "--isa", "scalar", "-o", output}));
    check_close(result(), example["expected"], 32);
  }
  CHECK(tools::NpyArray::read(output).shape() == example.arrays["expected"].shape);
  fail(with({"run", "--attention-mask", masks[2].second, "-o", output}), 1, "addends.npy");
}

TEST_CASE_METHOD(Detr, "inspect, bench and check report what they promise") {
  const nlohmann::json facts =
      tools::parse_json(succeed({"inspect", model, "--batch", "2", "--tokens", "20", "--json"}), "");
  CHECK(facts["heads"] == 4);
  CHECK(facts["epsilon"] == 1e-5);
  CHECK(facts["weights_bytes"] >= facts["isa_weights_bytes"]);
  CHECK(facts["scratch_bytes"] >= facts["isa_scratch_bytes"]);
  CHECK_THAT(succeed({"inspect", model}), ContainsSubstring("activation         relu"));

  const nlohmann::json times =
      tools::parse_json(succeed(with({"bench", "--runs", "3", "--profile", "--json"})), "");
  CHECK(times["min_ms"] <= times["median_ms"]);
  CHECK(times["prepare_ms"] > 0);
  CHECK(times["isa"] == isa_name(best_isa()));
  CHECK(times["profile"].size() == kStageCount);
  CHECK_THAT(succeed(with({"bench", "--sine-pos", "1d", "--profile"})), ContainsSubstring("attention"));

  const nlohmann::json layers =
      tools::parse_json(succeed(with({"check", "--against", fixture_folder("detr-original") / "zip.pth",
                                      "--pos", pos, "--causal", "--json"})),
                        "");
  REQUIRE(layers.size() == 3);
  for (const nlohmann::json& layer : layers)
    CHECK((layer["median_snr_db"] > kMedianFloor && layer["median_snr_db"] < 60));
  CHECK_THAT(succeed(with({"check", "--against", fixture_folder("post-relu")})),
             ContainsSubstring("layer 1"));
  fail(with({"check", "--against", fixture_folder("bert")}), 1, "not converted from this checkpoint");
}

TEST_CASE_METHOD(Detr, "A refusal exits with 1, wrong usage with 2, and neither touches a file") {
  folder.write("out.npy", "precious");
  const std::string model_bytes = contents_of(model);
  const ptrdiff_t files = folder.entries();

  fail({}, 2, "subcommand");
  fail({"run", model, "-o", output}, 2, "--input");
  fail(with({"run", "--threads", "-1", "-o", output}), 2, "--threads");
  fail(with({"run", "--sine-pos", "20", "-o", output}), 2, "HxW");
  fail(with({"run", "--pos", "", "-o", output}), 2, "--pos");
  fail(with({"run", "--sine-pos", "4x6", "-o", output}), 1, "20 tokens");
  fail(with({"run", "--src-mask", padding, "-o", output}), 1, "src_mask has shape (2, 20)");
  fail({"run", model, "--input", padding, "-o", output}, 1, "where the model takes floats");
  fail({"run", src, "--input", src, "-o", output}, 1, "not an enc8 model");
  fail({"convert", fixture_folder("post-relu"), "-o", output}, 1, "--heads N");
  fail({"convert", fixture_folder("detr"), "-o", output, "--header", output}, 1, "the same file");
  fail(with({"run", "-o", model}), 1, "detr.enc8");
  fail(with({"run", "-o", src}), 1, "src.npy");
  fail({"embed", model, "--text-file", output, "-o", folder / "new.npy"}, 1, "no tokenizer");

  CHECK(contents_of(output) == "precious");
  CHECK(contents_of(model) == model_bytes);
  CHECK(folder.entries() == files);
  CHECK_THAT(succeed({"run", "--help"}), ContainsSubstring("--key-padding-mask"));
}

TEST_CASE_METHOD(Program, "convert will not overwrite any file that it reads") {
  std::filesystem::copy(fixture_folder("sentence"), folder.path(), std::filesystem::copy_options::recursive);
  for (const char* name :
       {"model.safetensors", "config.json", "vocab.txt", "modules.json", "1_Pooling/config.json"}) {
    fail({"convert", folder.path(), "-o", folder / name}, 1, name);
    CHECK(contents_of(folder / name) == contents_of(fixture_folder("sentence") / name));
  }
}

TEST_CASE_METHOD(Program, "A model that goes to standard output is not followed by the report") {
  const std::string expected = contents_of(convert("detr"));
  std::cout.flush();
  const int saved = dup(STDOUT_FILENO), file = creat(output.c_str(), 0600);
  dup2(file, STDOUT_FILENO);
  const int code = call({"convert", fixture_folder("detr"), "-o", "/dev/stdout"});
  dup2(saved, STDOUT_FILENO);
  close(saved);
  close(file);
  CHECK(code == 0);
  CHECK(out.empty());
  CHECK(contents_of(output) == expected);
}

TEST_CASE_METHOD(Program, "embed and tokenize match Hugging Face, however the lines end") {
  const std::string model = convert("sentence");
  Case example = fixture_cases("sentence")["plain"];
  std::string ids;
  for (size_t i = 0; i < example["ids"].size(); ++i) {
    const auto id = static_cast<int>(example["ids"][i]);
    if (example["attention_mask"][i] != 0) ids += std::to_string(id) + (id == 3 ? "\n" : " ");
  }
  for (const std::string& text :
       {kTexts, std::string("\xef\xbb\xbfThe cats sat on a mat.\r\n\r\nbad dog\r\na zebra ran")}) {
    const std::string file = folder.write("texts.txt", text);
    CHECK(succeed({"tokenize", model, "--text-file", file}) == ids);
    succeed({"embed", model, "--text-file", file, "-o", output});
    check_close(result(), example["head"], 32);
  }

  const std::vector<float> once = result();
  succeed({"embed", model, "--text-file", folder.write("many.txt", repeat(kTexts, 25)), "--threads", "2",
           "-o", output});
  const std::vector<float> many = result();
  REQUIRE(many.size() == 25 * once.size());
  CHECK(same_bits(std::span(many).last(once.size()), once));

  succeed({"embed", model, "--text-file", folder.write("none.txt", ""), "-o", output});
  CHECK(tools::NpyArray::read(output).shape() == std::vector<size_t>{0, 32});
  fail({"embed", model, "--text-file", folder.write("latin.txt", "caf\xe9\n"), "-o", output}, 1, "UTF-8");
  fail({"tokenize", convert("roberta"), "--text-file", folder / "texts.txt"}, 1, "token ids");
  fail({"embed", convert("bert"), "--text-file", folder / "texts.txt", "-o", output}, 1, "--pooling");
  fail({"classify", model, "--text-file", folder / "texts.txt"}, 1, "no classification head");
}

// Logits that are nearly equal may swap, so the label is judged by its score in FP32.
void check_verdicts(const std::string& text, const std::string& name, size_t count) {
  const std::vector<std::string> labels = std::get<tools::ClassifierHead>(fixture(name).source.head).labels;
  const std::vector<float> logits = fixture_cases(name)["plain"]["head"];
  const nlohmann::json verdicts = tools::parse_json(text, "");
  REQUIRE(verdicts.size() == count);
  for (size_t i = 0; i < count; ++i) {
    std::map<std::string, double> odds;
    double total = 0, best = 0;
    for (size_t j = 0; j < labels.size(); ++j) {
      total += odds[labels[j]] = std::exp(logits[i * labels.size() + j]);
      best = std::max(best, odds[labels[j]]);
    }
    CHECK(std::abs(verdicts[i]["score"].get<double>() - best / total) < 0.02);
    CHECK(std::abs(odds.at(verdicts[i]["label"]) - best) / total < 0.02);
  }
}

TEST_CASE_METHOD(Program, "classify matches Hugging Face on texts, pairs, ids and images") {
  const std::string texts = folder.write("texts.txt", kTexts),
                    pairs = folder.write("pairs.txt", repeat("good\n", 4));
  const std::string bert = convert("bert"), vit = convert("vit"), image = fixture_folder("vit") / "first.png";
  check_verdicts(succeed({"classify", convert("distilbert"), "--text-file", texts, "--json"}), "distilbert",
                 4);
  check_verdicts(succeed({"classify", bert, "--text-file", texts, "--pair-file", pairs, "--json"}), "bert",
                 4);
  check_verdicts(succeed({"classify", vit, "--image", image, "--json"}), "vit", 1);
  Case roberta = fixture_cases("roberta")["plain"];
  const std::string ids = save<int64_t>("ids.npy", roberta.arrays["ids"], "<i8"),
                    kept = save("kept.npy", roberta.arrays["attention_mask"]);
  check_verdicts(
      succeed({"classify", convert("roberta"), "--input", ids, "--attention-mask", kept, "--json"}),
      "roberta", 2);
  fail({"classify", folder / "roberta.enc8", "--text-file", texts}, 1, "Pass token ids with --input");
  fail({"classify", bert, "--image", image}, 1, "does not take images");
  fail({"classify", bert, "--text-file", texts, "--pair-file", folder.write("short.txt", "good\n")}, 1,
       "has 4 lines");
  fail({"classify", vit, "--image", image, texts}, 1, "texts.txt");
}

TEST_CASE_METHOD(Program, "Labels and names stay text on the terminal, in JSON and in a header") {
  const std::string hostile = "\"},\n\x1b[2J*/";
  std::filesystem::copy(fixture_folder("bert"), folder.path());
  nlohmann::json config = tools::read_json(folder / "config.json");
  for (nlohmann::json& label : config["id2label"]) label = hostile;
  folder.write("config.json", config.dump());
  Arrays arrays = read_arrays(folder.path());
  arrays[hostile] = {{1}, {0}};
  write_safetensors(folder / "model.safetensors", arrays);

  const std::string model = folder / "model.enc8", header = folder / "1 *; int.h",
                    texts = folder.write("texts.txt", "cat");
  CHECK(succeed({"convert", folder.path(), "-o", model, "--header", header}).find('\x1b') ==
        std::string::npos);
  CHECK_THAT(contents_of(header),
             ContainsSubstring("unsigned char model_1____int_enc8[]") && !ContainsSubstring("[2J"));
  CHECK(succeed({"classify", model, "--text-file", texts}).starts_with(R"("},\x0a\x1b[2J*/)"));
  CHECK(tools::parse_json(succeed({"classify", model, "--text-file", texts, "--json"}), "")[0]["label"] ==
        hostile);
}

}  // namespace
}  // namespace enc8::testing
