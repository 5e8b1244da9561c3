// Heads against their own libraries, by tests/scripts/make_heads.py: in the FP32 reference and in the
// runtime.

#include "enc8/text_session.h"
#include "reference/reference.h"
#include "support/data.h"
#include "support/text_runner.h"
#include "variant.h"

namespace enc8::testing {
namespace {

const std::vector<std::string> kHeadTexts = {"The cats sat on a mat.", "", "bad dog", "a zebra ran"};

std::filesystem::path heads_folder(const std::string& name) {
  return std::filesystem::path(data_path("heads")) / name;
}

// The fixture "sentence", with the files that sentence-transformers saved for other modules.
struct WithModules : Variant {
  explicit WithModules(const std::string& name)
      : Variant("sentence"), expected(read_arrays(heads_folder(name) / "expected.safetensors")) {
    std::filesystem::remove(folder / "modules.json");
    std::filesystem::remove_all(folder / "1_Pooling");
    std::filesystem::copy(heads_folder(name), folder.path(), std::filesystem::copy_options::recursive);
  }

  Arrays expected;
};

void check_reference(std::span<const float> actual, const std::vector<float>& expected) {
  CHECK_THAT(std::vector(actual.begin(), actual.end()), Catch::Matchers::Approx(expected).margin(1e-4));
}

std::vector<float> embed_in_fp32(const TextRunner& runner, std::optional<std::string_view> name) {
  const ChosenPrompt prompt = value_of(choose_prompt(runner.base.model, name));
  const Tokenizer tokenizer = value_of(Tokenizer::open(runner.base.model));
  std::vector<float> rows;
  for (const std::string& text : kHeadTexts) {
    std::vector<int32_t> ids(tokenizer.max_tokens());
    ids.resize(value_of(tokenizer.encode(std::string(prompt.text) + text, ids)));
    const Inputs inputs = {.ids = {ids, {1, ids.size()}}, .prompt_tokens = prompt.tokens};
    std::ranges::copy(tools::run_reference(runner.converted.source, inputs).head, std::back_inserter(rows));
  }
  return rows;
}

TEST_CASE("Pooling modes, Dense modules and prompts give the embeddings of sentence-transformers") {
  const std::string name = GENERATE("all-modes", "without-prompt", "first-after-prompt", "last", "dense");
  const WithModules checkpoint(name);
  TextRunner runner(checkpoint.convert());
  const std::map<std::string, std::optional<std::string_view>> prompts = {
      {"default", std::nullopt}, {"document", "document"}, {"none", ""}};
  for (const auto& [key, prompt] : prompts) {
    INFO(name << ", " << key);
    const Array& expected = checkpoint.expected.at(key);
    REQUIRE(runner.base.model.config().embedding_size == expected.shape[1]);
    check_reference(embed_in_fp32(runner, prompt), expected.values);

    Texts texts = kHeadTexts;
    texts.prompt = prompt;
    // A part at a time, so that a large one cannot hide another's fault.
    check_close(runner.embed(texts), expected.values, std::min<size_t>(expected.shape[1], 32));
  }
}

TEST_CASE("The older flags of Pooling concatenate their modes in a fixed order") {
  using Mode = tools::PoolingMode;
  Variant flagged("sentence");
  for (const char* mode :
       {"lasttoken", "weightedmean_tokens", "mean_sqrt_len_tokens", "max_tokens", "cls_token"})
    flagged.set(std::string("pooling_mode_") + mode, true, "1_Pooling/config.json");
  CHECK(flagged.imported().head.pooling == std::vector{Mode::kFirstToken, Mode::kMax, Mode::kMean,
                                                       Mode::kMeanSqrtLength, Mode::kWeightedMean,
                                                       Mode::kLastToken});
}

TEST_CASE("A buffer as wide as the model is refused for an embedding of another size") {
  TextRunner runner(WithModules("all-modes").convert());
  const std::vector<int32_t> ids = {2, 3};
  std::vector<float> out(32);
  check_fails(runner.base.session.embed({.ids = {ids, {1, 2}}}, out), Code::kBadShape, "192");
  check_fails(runner.session.embed("cat", out), Code::kBadShape, "192");
}

TEST_CASE("A prompt counts against the limit, however long the text is, and must be one of the model's") {
  TextRunner runner(WithModules("last").convert());
  std::vector<float> out(32);
  const std::vector<float> fitting = runner.embed(repeat("dog ", 20));
  for (const std::string& text : {repeat("dog ", 21), repeat("dog ", 20) + repeat("猫", 10000)}) {
    check_fails(runner.session.embed(text, out), Code::kOverLimit, "24 tokens");
    CHECK(same_bits(runner.embed(text, {.truncate = true}), fitting));
  }
  check_fails(runner.session.embed(repeat(" ", 10000) + "dog", out, {.truncate = true}), Code::kBadArgument,
              "behind a prompt");
  Texts texts = "dog";
  texts.prompt = "passage";
  check_fails(runner.session.embed(texts, out), Code::kBadArgument, R"("document", "query")");
}

TEST_CASE("A reranker may be made of modules, and puts its prompt before the query") {
  const WithModules checkpoint("reranker");
  TextRunner runner(checkpoint.convert());
  std::vector<float> scores(kHeadTexts.size()), spelled_out(scores.size());
  require_ok(runner.session.rerank("good", kHeadTexts, scores));
  CHECK_THAT(scores, Catch::Matchers::Approx(checkpoint.expected.at("default").values).margin(0.005));
  require_ok(runner.session.rerank("the cat good", kHeadTexts, spelled_out, {}, ""));
  CHECK(same_bits(scores, spelled_out));
  check_fails(TextRunner(fixture("bert")).session.rerank("good", kHeadTexts, scores), Code::kUnsupported,
              "not a reranker");
}

TEST_CASE("What a Dense module's files say is applied or refused") {
  const auto refused = [](const char* key, const json& value, const char* message) {
    CHECK_REFUSED(WithModules("dense").set(key, value, "6_Dense/config.json").convert(), message);
  };
  refused("activation_function", "torch.nn.modules.activation.Mish", "activation_function");
  refused("activation_function", "own.Tanh", "activation_function");
  refused("module_input_name", "token_embeddings", "module_input_name");
  refused("module_output_name", "scores", "module_output_name");
  refused("in_features", 12, "in_features");
  refused("use_residual", false, "residual.weight");
  refused("bias", true, "linear.bias");
  CHECK_REFUSED(WithModules("dense").without("2_Dense/model.safetensors").convert(), "2_Dense");
}

TEST_CASE("Each family's heads for tokens, answers and sequences give the logits of transformers") {
  const json listed = tools::read_json(heads_folder("tasks.json"));
  for (auto& [name, head] : read_cases(heads_folder("tasks.safetensors"))) {
    INFO(name);
    const std::string base = listed[name]["fixture"];
    const std::vector<float> expected = head["logits"];
    head.arrays.erase("logits");
    Variant checkpoint(base);
    std::erase_if(checkpoint.arrays,
                  [](const auto& entry) { return entry.first.starts_with("classifier."); });
    for (const auto& [key, array] : head.arrays) checkpoint.arrays[key] = array;
    for (const auto& setting : listed[name]["settings"].items())
      checkpoint.set(setting.key(), setting.value());
    const Converted model = checkpoint.convert();

    Case example = fixture_cases(base)["plain"];
    const std::vector<float> reference = tools::run_reference(model.source, example.inputs()).head;
    REQUIRE(reference.size() >= expected.size());
    check_reference(std::span(reference).first(expected.size()), expected);

    Runner runner(model.file.bytes(), limits_for(model));
    const Guarded<float> out(reference.size());
    require_ok(name.ends_with("SequenceClassification")
                   ? runner.session.classify(example.inputs(), out.span())
                   : runner.session.classify_tokens(example.inputs(), out.span()));
    check_close(out.span(), reference, reference.size());
  }
}

TEST_CASE("A model of images without a classifier embeds them as its first token") {
  const Converted model = Variant("vit").set("architectures", {"ViTModel"}).convert();
  Case example = fixture_cases("vit")["plain"];
  const std::vector<size_t> shape = example.arrays["expected"].shape;
  std::vector<float> out(shape[0] * shape[2]), expected;
  for (size_t i = 0; i < shape[0]; ++i)
    std::copy_n(&example["expected"][i * shape[1] * shape[2]], shape[2], std::back_inserter(expected));
  require_ok(Runner(model.file.bytes(), limits_for(model)).session.embed(example.inputs(), out));
  check_close(out, expected, shape[2]);
}

}  // namespace
}  // namespace enc8::testing
