#pragma once

// Stands in for a camera and DETR's backbone, by reading the files in data/.

#include <array>
#include <cstddef>
#include <cstdint>

struct SampleFeatures {
  static constexpr size_t kBatch = 2, kRows = 25, kColumns = 29, kChannels = 256;
  static constexpr size_t kTokens = kRows * kColumns;
  using Values = std::array<float, kTokens * kBatch * kChannels>;

  [[nodiscard]] bool read(const char* features_path, const char* padding_path);

  Values values;
  std::array<uint8_t, kBatch * kTokens> padding;
};
