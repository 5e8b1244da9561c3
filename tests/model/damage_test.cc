#include <cmath>
#include <cstring>
#include <functional>

#include "format/checksum.h"
#include "io/mapped_file.h"
#include "support/data.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using File = schema::ModelT;

// The file with a change, under a checksum that is right.
tools::ModelFile changed(std::span<const std::byte> bytes, const std::function<void(File&)>& change) {
  const std::unique_ptr<File> file = schema::UnPackModel(bytes.data());
  change(*file);
  flatbuffers::FlatBufferBuilder builder = tools::ModelFile::start(1 << 16);
  return {builder, schema::CreateModel(builder, file.get())};
}

void check_refused(const std::string& name, const std::function<void(File&)>& change, const std::string& text,
                   Code code = Code::kBadModel) {
  static std::map<std::string, Converted> fixtures;
  if (!fixtures.contains(name)) fixtures.emplace(name, fixture(name));
  check_fails(Model::open(changed(fixtures.at(name).file.bytes(), change).bytes()).status(), code, text);
}

// The parts of a matrix's first panel, which is made of lines of 64 bytes.
struct FirstPanel {
  FirstPanel(schema::LinearT& linear, size_t inputs) : bytes(linear.panels.data()), quads((inputs + 3) / 4) {}

  // Keeps the sum right.
  void set_weight(size_t output, size_t input, int8_t value) const {
    auto& weight = reinterpret_cast<int8_t&>(bytes[64 * (1 + input / 4) + 4 * output + input % 4]);
    negated_sum(output) += weight - value;
    weight = value;
  }
  int32_t& negated_sum(size_t output) const { return reinterpret_cast<int32_t*>(bytes)[output]; }
  float& scale(size_t output) const { return reinterpret_cast<float*>(bytes + 64 * (1 + quads))[output]; }
  float& bias(size_t output) const { return scale(16 + output); }

  uint8_t* bytes;
  size_t quads;
};

TEST_CASE("Truncation at every length, and a flip in any byte, is an error") {
  const Converted model = fixture("odd-gelu-tanh");
  const std::span<const std::byte> whole = model.file.bytes();
  size_t opened = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    opened += Model::open(std::vector(whole.data(), whole.data() + size)).ok();
  }
  std::vector<std::byte> bytes(whole.begin(), whole.end());
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] ^= std::byte(1 << i % 8);
    opened += Model::open(bytes).ok();
    bytes[i] = whole[i];
  }
  CHECK(opened == 0);
  CHECK(Model::open(bytes).ok());
  bytes[bytes.size() / 2] ^= std::byte{1};
  check_fails(Model::open(bytes).status(), Code::kBadModel, "checksum");
}

TEST_CASE("A 7-bit file is refused if its weights pass their bounds or its corrections are wrong") {
  const Converted model = fixture("post-relu", 7);
  const auto check = [&](const std::function<void(schema::LinearT&)>& change, const std::string& text) {
    const tools::ModelFile file = changed(model.file.bytes(), [&](File& f) { change(*f.layers[0]->query); });
    check_fails(Model::open(file.bytes()).status(), Code::kBadModel, text);
  };
  check([](schema::LinearT& linear) { FirstPanel(linear, 32).set_weight(3, 5, 64); }, "bounds of 7 bits");
  check(
      [](schema::LinearT& linear) {
        for (size_t input = 0; input < 32; ++input) FirstPanel(linear, 32).set_weight(3, input, 46);
      },
      "bounds of 7 bits");
  check([](schema::LinearT& linear) { linear.corrections.back() ^= 1; }, "corrections that do not match");
  check([](schema::LinearT& linear) { linear.corrections.pop_back(); }, "does not fit its shape");
}

TEST_CASE("A misaligned buffer, another kind of file and a broken structure are named") {
  const Converted model = fixture("post-relu");
  std::vector<std::byte> bytes(model.file.bytes().begin(), model.file.bytes().end());
  bytes.insert(bytes.begin(), 4, std::byte{0});
  for (const char* advice : {"aligned to 8", "copy them", "`zipalign 64`"})
    check_fails(Model::open(std::span(bytes).subspan(4)).status(), Code::kBadArgument, advice);
  check_fails(Model::open(bytes).status(), Code::kBadModel, "not an enc8 model");
  check_fails(Model::open({}).status(), Code::kBadModel, "not an enc8 model");

  bytes.assign(model.file.bytes().begin(), model.file.bytes().begin() + 1000);
  const uint64_t checksum = detail::Checksum(bytes).finish();
  std::memcpy(&bytes[992], &checksum, sizeof checksum);
  check_fails(Model::open(bytes).status(), Code::kBadModel, "structure");
}

TEST_CASE("A newer format says to upgrade, whatever else has changed") {
  check_refused(
      "post-relu", [](File& f) { f.version = kFormatVersion + 1, f.heads = 0; }, "upgrade enc8",
      Code::kNewerFormat);
  check_refused(
      "post-relu", [](File& f) { f.version = 0; }, "structure");
}

TEST_CASE("Settings that make no sense are errors") {
  const auto refused = [](const std::function<void(File&)>& change, const char* text) {
    check_refused("post-relu", change, text);
  };
  refused([](File& f) { f.heads = 0; }, "the number of heads is 0");
  refused([](File& f) { f.heads = 5, f.head_size = 0; }, "does not divide the width");
  refused([](File& f) { f.head_size = 1 << 13; }, "the head size is 8192");
  refused([](File& f) { f.head_size = 4; }, "layer 0: key has a vector");
  refused([](File& f) { f.positions = schema::Positions{3}; }, "the kind of positions is unknown");
  refused([](File& f) { f.layout = schema::Layout{3}; }, "the layout is unknown");
  refused([](File& f) { f.width = 0; }, "the width is 0");
  refused([](File& f) { f.width = f.hidden = 1 << 16; }, "the width is 65536");
  refused([](File& f) { f.hidden = UINT32_MAX; }, "the hidden size is 4294967295");
  refused([](File& f) { f.hidden = 49; }, "layer 0: up has a vector that does not fit");
  refused([](File& f) { f.activation = schema::Activation{4}; }, "the activation is unknown");
  refused([](File& f) { f.layers.resize(1), f.layers[0]->norm2->bias.pop_back(); }, "norm2 has a vector");
  refused([](File& f) { f.layers[1]->value_bias[3] = INFINITY; }, "layer 1: value_bias holds NaN or inf");
  refused([](File& f) { f.layers[1]->key->panels.pop_back(); }, "layer 1: key has a vector");
  refused([](File& f) { f.layers[1]->key->gains.clear(); }, "layer 1: key has a vector");
  refused([](File& f) { f.layers[0]->down->rotation = 2; }, "down has a Hadamard transform");
  for (const unsigned rotation : {0, 3, 64, 256})
    refused([=](File& f) { f.layers[0]->out->rotation = rotation; }, "out has a Hadamard block");
  refused([](File& f) { f.layers[0]->out->partial_rotation = true; }, "out has a partial Hadamard block");
  for (const float bad : {0.0f, -1.0f, NAN, INFINITY}) refused([=](File& f) { f.epsilon = bad; }, "epsilon");
}

// Pairs that sum to more than 128, and a weight of -128.
constexpr std::array<int8_t, 2> kSaturatingPairs[] = {{5, -128}, {65, 64}, {-127, -2}};

TEST_CASE("Rotary positions, windows, gates and a relative bias that make no sense are errors") {
  const auto refused = [](const std::function<void(schema::LayerT&)>& change, const char* text) {
    check_refused(
        "modernbert", [&](File& f) { change(*f.layers[1]); }, text);
  };
  refused([](auto& layer) { layer.rotary->frequencies.pop_back(); }, "layer 1: the rotary embedding");
  refused([](auto& layer) { layer.rotary->frequencies[2] = NAN; }, "NaN");
  refused([](auto& layer) { layer.rotary->gains.pop_back(); }, "does not fit its shape");
  refused([](auto& layer) { layer.rotary->rotation = 32; }, "Hadamard block");
  refused([](auto& layer) { layer.value->gains.assign(32, 1); }, "value does not take the keys' input");
  refused([](auto& layer) { layer.window = UINT32_MAX; }, "the window");
  refused([](auto& layer) { layer.down->gains.assign(48, 1); }, "gains after a gate");
  check_refused(
      "modernbert", [](File& f) { f.gated = false; }, "up has a vector");
  check_refused(
      "modernbert", [](File& f) { f.pre_norm = false; }, "norm1 is missing");
  check_refused(
      "modernbert", [](File& f) { f.input.AsTokenInput()->max_tokens = 1U << 30; },
      "the number of positions");
  for (const size_t length : {1, 3, 4 * 29, 4 * 32, 4 * 33 + 1}) {
    check_refused(
        "mpnet", [=](File& f) { f.relative_bias.resize(length); }, "the relative bias");
  }
}

TEST_CASE("Panels and sparse weights that make no sense are errors") {
  const auto refused = [](const std::function<void(FirstPanel)>& change, const char* text) {
    check_refused(
        "odd-gelu-tanh",
        [&](File& f) {
          change({*f.layers[0]->up, 21});
        },
        text);
  };
  for (const auto& pair : kSaturatingPairs) {
    for (const size_t output : {0, 7, 8, 15}) {
      refused([&](FirstPanel up) { up.set_weight(output, 18, pair[0]), up.set_weight(output, 19, pair[1]); },
              "saturate");
    }
  }
  refused([](FirstPanel up) { up.set_weight(3, 22, 1); }, "up has weights past its last input");
  refused([](FirstPanel up) { ++up.negated_sum(15); }, "up has sums that do not match");
  refused([](FirstPanel up) { up.negated_sum(0) += 1 << 16; }, "up has sums that do not match");
  refused([](FirstPanel up) { up.bias(15) = NAN; }, "up holds NaN or inf");
  for (const float bad : {0.0f, -1.0f, NAN, INFINITY}) {
    refused([=](FirstPanel up) { up.scale(9) = bad; }, "up has a scale");
  }
  check_refused(
      "post-relu", [](File& f) { f.layers[0]->up->panels.clear(); }, "up has a vector");
  check_refused(
      "post-relu", [](File& f) { f.layers[1]->down->sparse->weights.pop_back(); }, "down has a vector");
  check_refused(
      "post-relu", [](File& f) { f.layers[1]->down->sparse->scales[63] = NAN; }, "down holds NaN");
}

TEST_CASE("Format 1's matrices are checked as well") {
  const tools::MappedFile old(data_path("format/1/detr.enc8"));
  const auto refused = [&](const std::function<void(schema::LinearT&)>& change, const char* text) {
    const tools::ModelFile file = changed(old.bytes(), [&](File& f) { change(*f.layers[0]->down); });
    check_fails(Model::open(file.bytes()).status(), Code::kBadModel, text);
  };
  for (const auto& pair : kSaturatingPairs) {
    refused([&](schema::LinearT& down) { std::ranges::copy(pair, &down.weights[6]); }, "saturate");
  }
  refused([](schema::LinearT& down) { down.weights.pop_back(); }, "down has a vector");
  refused([](schema::LinearT& down) { down.bias.clear(); }, "down has a vector");
  refused([](schema::LinearT& down) { down.scales[9] = 0; }, "down has a scale");
  refused([](schema::LinearT& down) { down.bias[9] = INFINITY; }, "down holds NaN or inf");
}

TEST_CASE("Input stages and heads that make no sense are errors") {
  check_refused(
      "bert", [](File& f) { f.input.AsTokenInput()->word_scales.push_back(1); },
      "the word table has a vector");
  check_refused(
      "bert", [](File& f) { f.input.AsTokenInput()->positions.pop_back(); },
      "the position table has a vector");
  check_refused(
      "bert", [](File& f) { f.input.AsTokenInput()->padding_id = INT32_MAX; }, "leaves no positions");
  check_refused(
      "post-relu", [](File& f) { f.tokenizer = std::make_unique<decltype(f.tokenizer)::element_type>(); },
      "the tokenizer has no word table");
  check_refused(
      "bert", [](File& f) { f.input.Reset(); }, "value has a vector that does not fit");
  check_refused(
      "bert", [](File& f) { f.head.AsReadout()->labels.pop_back(); }, "a label for each output");
  check_refused(
      "bert", [](File& f) { f.head.AsReadout()->scoring = schema::Scoring{9}; }, "scoring is unknown");
  check_refused(
      "bert", [](File& f) { f.head.AsReadout()->steps[0]->activation = schema::HeadActivation{9}; },
      "activation is unknown");
  check_refused(
      "sentence", [](File& f) { f.head.AsReadout()->pooling[0] = schema::PoolingMode{9}; },
      "the pooling mode");
  check_refused(
      "sentence", [](File& f) { f.head.AsReadout()->pooling.resize(9); }, "too many modes");
  check_refused(
      "sentence", [](File& f) { ++f.head.AsReadout()->outputs; }, "more outputs than");
  check_refused(
      "bert", [](File& f) { f.head.AsReadout()->pooling.resize(2); }, "the head has a vector");
  check_refused(
      "bert", [](File& f) { f.head.AsReadout()->task = schema::Task::Tag; }, "does not fit the task");
  check_refused(
      "bert", [](File& f) { f.head.AsReadout()->steps[1]->residual = true; }, "shortcut");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->patch_size = 0; }, "the patch size is 0");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->image_height = 12; },
      "does not match the number of patches");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->channels = 1U << 31; }, "the number of channels");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->quantized_projection.reset(); }, "the patch projection");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->prefix_tokens.pop_back(); }, "the class token");
  check_refused(
      "bert", [](File& f) { f.input.AsTokenInput()->sinusoid.resize(32); }, "comes with a sinusoid");
  check_refused(
      "whisper", [](File& f) { f.input.AsMelInput()->bins = 0x55555556; }, "the number of mel bins");
  check_refused(
      "whisper", [](File& f) { f.input.AsMelInput()->bins = 11; }, "conv1 has a vector");
}

TEST_CASE("A small file cannot claim a large model by sharing one layer") {
  const Converted model = fixture("post-relu");
  const std::unique_ptr<File> file = schema::UnPackModel(model.file.bytes().data());
  flatbuffers::FlatBufferBuilder builder = tools::ModelFile::start(1 << 16);
  const std::vector layers(1000, schema::CreateLayer(builder, file->layers[0].get()));
  const tools::ModelFile shared(
      builder,
      schema::CreateModelDirect(builder, 1, "", 32, 4, 48, schema::Activation::Relu, false, 1e-5f, &layers));
  check_fails(Model::open(shared.bytes()).status(), Code::kBadModel, "shares its bytes");
}

}  // namespace
}  // namespace enc8::testing
