#pragma once

// The most that the tool accepts from a file. Each is far above a real need, and low enough that a file past
// it is refused quickly and in little memory.

#include <cstddef>

namespace enc8::tools {

inline constexpr size_t kMaxJsonBytes = size_t{64} << 20;
inline constexpr size_t kMaxJsonValues = 2'000'000;  // XLM-R's tokenizer.json has 750,000
inline constexpr size_t kMaxNesting = 64;            // in JSON and in a pickle

inline constexpr size_t kMaxTextBytes = size_t{256} << 20;
inline constexpr size_t kMaxTextLines = 16'000'000;

inline constexpr size_t kMaxImagePixels = size_t{1} << 26;
inline constexpr size_t kMaxImageSide = 32'768;
inline constexpr size_t kMaxJpegScans = 100;  // each is a pass over the image; encoders write about ten
inline constexpr size_t kMaxPngMetadataBytes = size_t{64} << 20;  // in memory, once inflated

inline constexpr size_t kMaxRank = 32;
inline constexpr size_t kMaxNameBytes = 1'024;
inline constexpr size_t kMaxTensors = 50'000;
inline constexpr size_t kMaxShards = 1'000;
inline constexpr size_t kMaxZipEntries = 100'000;
inline constexpr size_t kMaxPickleSteps = 2'000'000;  // a tensor takes about 30
inline constexpr size_t kMaxArguments = 10'000;

// Views let a torch file describe more values than it stores. One tensor may outgrow its storage only up to
// kMaxRepeatedValues, and all together may exceed that by kMaxValuesPerByte for each byte of the file.
inline constexpr size_t kMaxRepeatedValues = size_t{1} << 24;
inline constexpr size_t kMaxValuesPerByte = 32;

}  // namespace enc8::tools
