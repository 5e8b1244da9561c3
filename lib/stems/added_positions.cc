#include "stems/added_positions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace enc8::detail {
namespace {

// sin(2 pi turns), within 4e-6 below 2^22 turns. Unlike the C library's, which write_sinusoid() calls, it
// vectorizes and takes no doubles, which a microcontroller would emulate. RowKernels::rotate cannot serve: it
// keeps sines and cosines in separate halves, and here they alternate.
float sine_of_turns(float turns) {
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves no bits for a fraction
  const float fraction = turns - (turns + kRounder - kRounder);
  const float folded = std::min(std::abs(fraction), 0.5f - std::abs(fraction));
  const float x = std::copysign(folded, fraction) * (2 * std::numbers::pi_v<float>), square = x * x;
  return x * (1 + square * (-1.0f / 6 +
                            square * (1.0f / 120 + square * (-1.0f / 5040 + square * (1.0f / 362880)))));
}

}  // namespace

AddedPositions::AddedPositions(Loader& load, const Vector<float>* table, const Vector<float>* sinusoid,
                               size_t width)
    : width_(width) {
  load.require(!table || !sinusoid, "the position table", "comes with a sinusoid");
  if (table) {
    const Embeddings embeddings = load_embeddings(load, table, width, "the position table");
    table_ = embeddings.rows;
    count_ = embeddings.count;
  } else if (sinusoid) {
    frequencies_ = load.floats(sinusoid, width, 1, "the sinusoid");
  }
}

const float* AddedPositions::row(size_t position, float* spare) const {
  if (!frequencies_) return table_.first ? table_[position] : nullptr;
  const auto place = static_cast<float>(position);
  for (int i = 0; i < static_cast<int>(width_); ++i)
    spare[i] = sine_of_turns(place * frequencies_[i] + 0.25f * static_cast<float>(i & 1));
  return spare;
}

}  // namespace enc8::detail
