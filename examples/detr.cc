// DETR's encoder with no model file and no heap: the weights run from a constant array, which may stay in
// flash, and the arena is a static one.
//
//   detr data/detr-features.npy data/detr-padding.npy > encoded.f32

#include "detr.h"  // from `enc8 convert --header`

#include <enc8/encoder.h>
#include <enc8/positions.h>

#include <cstdio>

#include "detr_arena.h"  // from `enc8 inspect`
#include "sample_features.h"

namespace {

using Sample = SampleFeatures;

std::array<std::byte, kArenaBytes> memory;
Sample sample;
Sample::Values positions, encoded;

// An app does this once.
enc8::Result<enc8::Session> start() {
  const auto model = enc8::Model::open(std::as_bytes(std::span(detr_enc8, detr_enc8_size)));
  if (!model) return model.status();

  enc8::Arena arena(memory);
  const auto encoder = enc8::Encoder::prepare(*model, arena, {.in_place = true});
  if (!encoder) return encoder.status();
  return enc8::Session::create(*encoder, {.batch = Sample::kBatch, .tokens = Sample::kTokens}, arena);
}

// And this for each batch of images.
enc8::Status encode(enc8::Session& session) {
  const enc8::Shape shape = {Sample::kTokens, Sample::kBatch, Sample::kChannels};
  const enc8::Inputs inputs = {.src = {sample.values, shape},
                               .pos = {positions, shape},
                               .key_padding_mask = {sample.padding, {Sample::kBatch, Sample::kTokens}}};

  const enc8::Grid grid = {Sample::kBatch, Sample::kRows, Sample::kColumns, Sample::kChannels};
  if (const enc8::Status status = enc8::sine_positions_2d(grid, inputs, positions); !status) return status;
  return session.run(inputs, encoded);
}

int fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return fail("usage: detr FEATURES.npy PADDING.npy > OUTPUT");
  if (!sample.read(argv[1], argv[2])) return fail("cannot read the sample features");

  auto session = start();
  if (!session) return fail(session.status().message());
  if (const enc8::Status status = encode(*session); !status) return fail(status.message());
  return std::fwrite(encoded.data(), sizeof(encoded), 1, stdout) == 1 ? 0 : fail("cannot write the output");
}
