#include <cmath>
#include <cstring>
#include <functional>

#include "model/file.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using File = schema::ModelT;

// Opens a fixture's file after a change, under a checksum that is right.
void check_refused(const std::string& name, const std::function<void(File&)>& change, const std::string& text,
                   Code code = Code::kBadModel) {
  static std::map<std::string, Converted> fixtures;
  if (!fixtures.contains(name)) fixtures.emplace(name, fixture(name));
  const std::unique_ptr<File> file = schema::UnPackModel(fixtures.at(name).file.bytes().data());
  change(*file);
  flatbuffers::FlatBufferBuilder builder = tools::ModelFile::start(1 << 16);
  const tools::ModelFile changed(builder, schema::CreateModel(builder, file.get()));
  check_fails(Model::open(changed.bytes()).status(), code, text);
}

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

TEST_CASE("A misaligned buffer, another kind of file and a broken structure are named") {
  const Converted model = fixture("post-relu");
  std::vector<std::byte> bytes(model.file.bytes().begin(), model.file.bytes().end());
  bytes.insert(bytes.begin(), 4, std::byte{0});
  check_fails(Model::open(std::span(bytes).subspan(4)).status(), Code::kBadArgument, "aligned to 8");
  check_fails(Model::open(bytes).status(), Code::kBadModel, "not an enc8 model");
  check_fails(Model::open({}).status(), Code::kBadModel, "not an enc8 model");

  bytes.assign(model.file.bytes().begin(), model.file.bytes().begin() + 1000);
  const uint64_t checksum = detail::checksum(std::span(bytes).first(992));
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
  refused([](File& f) { f.heads = 5; }, "does not divide the width");
  refused([](File& f) { f.width = 0; }, "the width is 0");
  refused([](File& f) { f.width = f.hidden = 1 << 16; }, "the width is 65536");
  refused([](File& f) { f.hidden = UINT32_MAX; }, "the hidden size is 4294967295");
  refused([](File& f) { f.hidden = 49; }, "layer 0: up has a vector that does not fit");
  refused([](File& f) { f.activation = schema::Activation{3}; }, "the activation is unknown");
  refused([](File& f) { f.layers.resize(1), f.layers[0]->norm2->bias.pop_back(); }, "norm2 has a vector");
  refused([](File& f) { f.layers[1]->value_bias[3] = INFINITY; }, "layer 1: value_bias holds NaN or inf");
  refused([](File& f) { f.layers[1]->key->weights.pop_back(); }, "layer 1: key has a vector");
  refused([](File& f) { f.layers[1]->key->gains.clear(); }, "layer 1: key has a vector");
  refused([](File& f) { f.layers[0]->down->rotation = 2; }, "down is rotated");
  refused([](File& f) { f.layers[0]->up->weights[7] = -128, f.layers[0]->up->weights[6] = 5; }, "saturate");
  refused([](File& f) { f.layers[0]->up->weights[7] = 64, f.layers[0]->up->weights[6] = 65; }, "saturate");
  refused([](File& f) { f.layers[0]->up->weights[7] = -2, f.layers[0]->up->weights[6] = -127; }, "saturate");
  for (const unsigned rotation : {0, 3, 64, 256})
    refused([=](File& f) { f.layers[0]->out->rotation = rotation; }, "out has a rotation");
  for (const float bad : {0.0f, -1.0f, NAN, INFINITY}) {
    refused([=](File& f) { f.layers[0]->query->scales[9] = bad; }, "query has a scale");
    refused([=](File& f) { f.epsilon = bad; }, "epsilon");
  }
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
      "bert", [](File& f) { f.input.Reset(); }, "the tokenizer has no word table");
  check_refused(
      "bert", [](File& f) { f.head.AsClassifier()->labels.pop_back(); }, "the classifier has a vector");
  check_refused(
      "bert", [](File& f) { f.head.AsClassifier()->scoring = schema::Scoring{9}; }, "unknown activation");
  check_refused(
      "sentence", [](File& f) { f.head.AsPooling()->mode = schema::PoolingMode{2}; }, "the pooling mode");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->patch_size = 0; }, "the patch size is 0");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->image_height = 12; },
      "does not match the number of patches");
  check_refused(
      "vit", [](File& f) { f.input.AsPatchInput()->channels = 1U << 31; }, "the number of channels");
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
