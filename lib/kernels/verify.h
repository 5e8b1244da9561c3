#pragma once

// The loops that read every byte of a model file when it is opened.

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/seven_bits.h"

namespace enc8::detail {

// Room for xxHash's state, which is known only to the kernels.
struct alignas(64) HashState {
  std::byte bytes[576];
};

enum class PanelFault { kNone, kSaturates, kWrongSums };

struct VerifyKernels {
  // XXH3-64, of bytes that come in pieces.
  void (*start_hash)(HashState& state);
  void (*add_to_hash)(HashState& state, std::span<const std::byte> bytes);
  uint64_t (*finish_hash)(const HashState& state);

  // Checks the weights of one panel in kFilePacking, which need not be aligned, and the sums before them.
  PanelFault (*check_panel)(const std::byte* panel, size_t inputs);

  // Whether every value is finite and at least `least`.
  bool (*all_within)(std::span<const float> values, float least);

  const seven_bits::WeightKernels* seven_bits;
};

}  // namespace enc8::detail
