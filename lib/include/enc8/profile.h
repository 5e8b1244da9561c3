#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace enc8 {

enum class Stage {
  kInput,
  kQuantize,
  kQkv,
  kStoreKeys,
  kAttention,
  kOut,
  kUp,
  kActivate,
  kDown,
  kNorm,
  // A detector's backbone: its products, Winograd's transforms, and the other work on pixels.
  kConvolve,
  kWinograd,
  kPixels
};
inline constexpr size_t kStageCount = static_cast<size_t>(Stage::kPixels) + 1;

const char* stage_name(Stage stage);

// Where the time of runs went, summed over threads.
struct Profile {
  struct Entry {
    uint64_t nanoseconds = 0;
    uint64_t operations = 0;  // two per multiply-add of a dense product; skipped zeros count
  };

  std::array<Entry, kStageCount> stages = {};  // indexed by Stage
};

}  // namespace enc8
