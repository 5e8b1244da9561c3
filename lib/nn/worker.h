#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "base/memory_plan.h"
#include "kernels/kernel_set.h"
#include "nn/sequence.h"
#include "platform/stopwatch.h"

namespace enc8::detail {

class Team;

// What an operation needs to lay out its scratch memory for one tile. Each has a Scratch structure whose
// constructor takes this; a session counts with the same constructors that a run places with.
struct ScratchPlan {
  MemoryPlan& memory;
  const KernelSet& kernels;
  size_t rows;  // in a tile, at most
};

// One thread's means for working on a tile.
struct alignas(MemoryPlan::kAlignment) Worker {
  // All of the thread's memory, as one operation's Scratch. It takes the place of any earlier one.
  template <class Scratch, class... Sizes>
  Scratch scratch(const Sizes&... sizes) const {
    MemoryPlan plan(memory);
    return Scratch({plan, kernels, tile_rows}, sizes...);
  }

  void expect_finite(size_t row, bool finite) {
    if (!finite) overflowed[row] = true;
  }

  bool any_overflowed() const { return overflowed != decltype(overflowed){}; }

  // Moves the marks of the tile's rows to `sequence`, under `step`. Several threads may have the same tile.
  void record_overflows(TokenTile tile, const Sequence& sequence, Step step);

  const KernelSet& kernels;
  size_t tile_rows;
  std::span<std::byte> memory;
  std::array<bool, TokenTile::kMaxSize> overflowed = {};  // rows of the current tile
  Stopwatch stopwatch = {};
  const Team* idle_team = nullptr;  // while this is the only one of them with a tile
};

}  // namespace enc8::detail
