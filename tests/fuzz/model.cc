// Repairs the checksum, so that mutations reach the verifier, then runs whatever opens.

#include "enc8/model.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "enc8/detector.h"
#include "enc8/encoder.h"
#include "enc8/text_session.h"
#include "enc8/tokenizer.h"
#include "format/checksum.h"

namespace enc8 {
namespace {

constexpr size_t kLargestInput = size_t{1} << 20;  // floats; a valid model may ask for a huge image

Shape input_shape(const Config& config, size_t tokens) {
  switch (config.input) {
    case InputKind::kTokens: return {1, tokens};
    case InputKind::kPixels: return {1, config.channels, config.image_height, config.image_width};
    case InputKind::kMel: return {1, config.mel_bins, config.mel_frames};
    default: return {tokens - config.prefix_tokens, 1, config.channels != 0 ? config.channels : config.width};
  }
}

// A run may report overflow. It may not fail otherwise, or succeed with values that are not finite.
void expect_sound(const Status& status, const std::vector<float>& out) {
  for (const float value : out) {
    if (status ? !std::isfinite(value) : status.code() != Code::kNotFinite) std::abort();
  }
}

void run(const Model& model, const Options& options) {
  const Config& config = model.config();
  const Limits limits = {1, config.max_tokens != 0 ? config.max_tokens : 5};
  const Shape shape = input_shape(config, limits.tokens);
  if (shape.count() == 0 || shape.count() > kLargestInput) return;

  std::vector<std::byte> weights(*Encoder::bytes_needed(model, options)),
      scratch(*Session::bytes_needed(model, limits, options));
  Arena weights_arena(weights), scratch_arena(scratch);
  const Result<Encoder> encoder = Encoder::prepare(model, weights_arena, options);
  if (!encoder && options.in_place) return;  // the file may put its panels anywhere
  Session session = *Session::create(*encoder, limits, scratch_arena);

  std::vector<float> src(shape.count());
  std::vector<int32_t> ids(shape.count());
  const std::vector<uint8_t> kept(limits.tokens, 1);
  Inputs inputs = {.layout = Layout::kSequenceFirst};
  if (config.input == InputKind::kTokens) {
    for (size_t i = 0; i < ids.size(); ++i)
      ids[i] = static_cast<int32_t>(config.vocabulary - 1 - i % config.vocabulary);
    inputs.ids = {ids, shape};
    inputs.attention_mask = {kept, shape};
  } else {
    for (size_t i = 0; i < src.size(); ++i) src[i] = static_cast<float>(i % 7) - 3;
    inputs.src = {src, shape};
    if (config.positions != PositionKind::kOptional) inputs.pos = inputs.src;
  }

  std::vector<float> out(limits.tokens * config.width);
  if (config.head == HeadKind::kNone || config.head == HeadKind::kDetector)
    return expect_sound(session.run(inputs, out), out);
  const bool pools = config.head == HeadKind::kPooling || config.head == HeadKind::kClassifier;
  out.resize((pools ? 1 : limits.tokens) * config.head_outputs());
  expect_sound(config.head == HeadKind::kPooling ? session.embed(inputs, out)
               : pools                           ? session.classify(inputs, out)
                                                 : session.classify_tokens(inputs, out),
               out);
}

// Of these calls, the one for the model's head goes through its prompt or its windows.
void read_texts(const Model& model) {
  constexpr std::string_view kText = "The cats sat, the cat sat. [MASK] été 猫 the cats, the cats.";
  const Limits limits = {.batch = 2, .tokens = 8};
  const Result<size_t> bytes = TextSession::bytes_needed(model, limits);
  if (!bytes) return;
  std::vector<std::byte> buffer(*Encoder::bytes_needed(model) + *bytes);
  Arena arena(buffer);
  const Encoder encoder = *Encoder::prepare(model, arena);
  TextSession session = *TextSession::create(model, encoder, limits, arena);

  const auto expect_inside = [&](const auto& span) {
    if (span.start > span.end || span.end > kText.size()) std::abort();
  };
  std::vector<float> embedding(model.config().embedding_size);
  Answer answer;
  static_cast<void>(session.embed(kText, embedding, {.truncate = true}));
  static_cast<void>(session.tag(kText, expect_inside));
  if (session.answer("cat", kText, {&answer, 1})) expect_inside(answer);
}

void detect(const Model& model, const Options& options) {
  const DetectorLimits limits = {.width = 3, .height = 2, .size = 20};
  const Result<size_t> scratch = DetectorSession::bytes_needed(model, limits, options);
  if (!scratch) return;  // the file may let the longer side be far too long
  std::vector<std::byte> memory(*Detector::bytes_needed(model, options) + *scratch);
  Arena arena(memory);
  const Result<Detector> detector = Detector::prepare(model, arena, options);
  if (!detector && options.in_place) return;

  constexpr std::array<uint8_t, 6> kGrey = {0, 50, 255, 9, 200, 77};
  const Config& config = model.config();
  std::vector<float> logits(config.queries * (config.labels + 1)), boxes(config.queries * 4);
  const Status status = DetectorSession::create(*detector, limits, arena)
                            ->run({kGrey, 3, 2, PixelFormat::kGrey}, logits, boxes);
  if (status.code() != Code::kOverLimit) expect_sound(status, logits);
}

}  // namespace
}  // namespace enc8

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace enc8;
  if (size < detail::kChecksumBytes) return 0;
  const std::span<const std::byte> input = std::as_bytes(std::span(data, size));
  constexpr std::align_val_t kAlignment{Model::kInPlaceAlignment};
  const std::shared_ptr<void> memory(operator new(size, kAlignment),
                                     [](void* own) { operator delete(own, kAlignment); });
  const std::span bytes(static_cast<std::byte*>(memory.get()), size);
  std::ranges::copy(input, bytes.begin());
  const uint64_t checksum = detail::Checksum(input).finish();
  std::memcpy(&bytes[size - sizeof checksum], &checksum, sizeof checksum);

  const Result<Model> model = Model::open(bytes);
  if (!model) return 0;
  const Isa isa = kAllIsas.at(checksum % kAllIsas.size());
  const Options options = {.isa = isa_supported(isa) ? isa : Isa::kBest,
                           .in_place = (checksum >> 32 & 1) != 0};
  run(*model, options);
  read_texts(*model);
  if (model->config().head == HeadKind::kDetector) detect(*model, options);

  for (size_t i = 0; i <= model->config().labels; ++i) {
    if (std::strlen(model->label(i).data()) > model->label(i).size()) std::abort();
  }
  if (const Result<Tokenizer> tokenizer = Tokenizer::open(*model)) {
    std::vector<int32_t> ids(tokenizer->max_tokens());
    const Status status = tokenizer->encode("The cats sat. [MASK] été", ids).status();
    if (!status && status.code() != Code::kOverLimit) std::abort();
  }
  return 0;
}
