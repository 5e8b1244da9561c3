// The classifier of examples/sensor, as firmware. Its weights stay in flash, and it has no heap. It fails
// unless its answers are PyTorch's.

#include <enc8/encoder.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "board.h"
#include "samples.h"
#include "sensor.h"        // from `enc8 convert --header`
#include "sensor_arena.h"  // from `enc8 inspect`

namespace {

constexpr float kTolerance = 0.25f;

std::byte memory[kArenaBytes];

template <class... Parts>
void print_line(Parts... parts) {
  (board::print(parts), ...);
  board::print("\n");
}

void check(const enc8::Status& status) {
  if (status.ok()) return;
  print_line(status.message());
  board::halt(false);
}

size_t best_of(std::span<const float> logits) { return std::ranges::max_element(logits) - logits.begin(); }

}  // namespace

bool run_firmware() {
  enc8::Arena arena(memory);
  const auto model = enc8::Model::open(std::as_bytes(std::span(sensor_enc8, sensor_enc8_size)));
  check(model.status());
  const auto encoder = enc8::Encoder::prepare(*model, arena, {.in_place = true});
  check(encoder.status());
  auto session = enc8::Session::create(*encoder, {.tokens = kSteps}, arena);
  check(session.status());

  constexpr size_t kValues = size_t{kSteps} * kAxes;
  bool same_labels = true;
  float worst = 0;
  for (size_t window = 0; window < kWindows; ++window) {
    const std::span<const float> values(kSampleWindows + window * kValues, kValues);
    float logits[kLabels];
    board::start_timer();
    check(session->classify({.src = {values, {1, kSteps, kAxes}}}, logits));
    const size_t time = board::elapsed_microseconds();
    print_line(model->label(best_of(logits)).data(), ", in ", time, " us");

    const std::span<const float> expected(kSampleLogits + window * kLabels, kLabels);
    same_labels &= best_of(logits) == best_of(expected);
    for (size_t i = 0; i < kLabels; ++i) worst = std::max(worst, std::abs(logits[i] - expected[i]));
  }

  print_line("The logits are within ", static_cast<size_t>(1000 * worst) + 1, "/1000 of PyTorch's.");
  print_line("Arena: ", sizeof memory - arena.remaining(), " bytes. Stack: ", board::stack_bytes(),
             " bytes.");
  return same_labels && worst < kTolerance;
}
