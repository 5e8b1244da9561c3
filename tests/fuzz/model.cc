// Repairs the checksum, so that mutations reach the verifier, then runs whatever opens.

#include "enc8/model.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "enc8/encoder.h"
#include "enc8/tokenizer.h"
#include "model/file.h"

namespace enc8 {
namespace {

constexpr size_t kLargestInput = size_t{1} << 20;  // floats; a valid model may ask for a huge image

Shape input_shape(const Config& config, size_t tokens) {
  switch (config.input) {
    case InputKind::kTokens: return {1, tokens};
    case InputKind::kPixels: return {1, config.channels, config.image_height, config.image_width};
    case InputKind::kMel: return {1, config.mel_bins, config.mel_frames};
    default: return {tokens, 1, config.width};
  }
}

// A run may report overflow. It may not fail otherwise, or succeed with values that are not finite.
void expect_sound(const Status& status, const std::vector<float>& out) {
  for (const float value : out) {
    if (status ? !std::isfinite(value) : status.code() != Code::kNotFinite) std::abort();
  }
}

void run(const Model& model, Isa isa) {
  const Config& config = model.config();
  const Limits limits = {1, config.max_tokens != 0 ? config.max_tokens : 5};
  const Shape shape = input_shape(config, limits.tokens);
  if (shape.count() > kLargestInput) return;

  std::vector<std::byte> weights(*Encoder::bytes_needed(model, {isa})),
      scratch(*Session::bytes_needed(model, limits, {isa}));
  Arena weights_arena(weights), scratch_arena(scratch);
  const Encoder encoder = *Encoder::prepare(model, weights_arena, {isa});
  Session session = *Session::create(encoder, limits, scratch_arena);

  std::vector<float> src(shape.count());
  std::vector<int32_t> ids(shape.count());
  Inputs inputs;
  if (config.input == InputKind::kTokens) {
    for (size_t i = 0; i < ids.size(); ++i)
      ids[i] = static_cast<int32_t>(config.vocabulary - 1 - i % config.vocabulary);
    inputs.ids = {ids, shape};
  } else {
    for (size_t i = 0; i < src.size(); ++i) src[i] = static_cast<float>(i % 7) - 3;
    inputs.src = {src, shape};
  }

  std::vector<float> out(limits.tokens * config.width);
  if (config.head == HeadKind::kNone) return expect_sound(session.run(inputs, out), out);
  out.resize(config.head == HeadKind::kPooling ? config.width : config.labels);
  expect_sound(config.head == HeadKind::kPooling ? session.embed(inputs, out) : session.classify(inputs, out),
               out);
}

}  // namespace
}  // namespace enc8

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace enc8;
  if (size < detail::kChecksumBytes) return 0;
  const std::span<const std::byte> input = std::as_bytes(std::span(data, size));
  std::vector<std::byte> bytes(input.begin(), input.end());
  const uint64_t checksum = detail::checksum(input.first(size - sizeof checksum));
  std::memcpy(&bytes[size - sizeof checksum], &checksum, sizeof checksum);

  const Result<Model> model = Model::open(bytes);
  if (!model) return 0;
  const Isa isa = kAllIsas.at(checksum % kAllIsas.size());
  run(*model, isa_supported(isa) ? isa : Isa::kBest);

  for (size_t i = 0; i <= model->config().labels; ++i) {
    if (std::strlen(model->label(i).data()) > model->label(i).size()) std::abort();
  }
  if (const Result<Tokenizer> tokenizer = Tokenizer::open(*model)) {
    std::vector<int32_t> ids(tokenizer->max_tokens());
    if (!tokenizer->encode("The cats sat. [MASK] été", ids)) std::abort();
  }
  return 0;
}
