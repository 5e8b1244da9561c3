#include "sample_features.h"

#include <cmath>
#include <fstream>

namespace {

constexpr std::streamoff kNpyHeaderBytes = 128;  // in these two files

float from_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float magnitude = exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                                        : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

}  // namespace

bool SampleFeatures::read(const char* features_path, const char* padding_path) {
  std::ifstream features(features_path, std::ios::binary), flags(padding_path, std::ios::binary);
  features.seekg(kNpyHeaderBytes);
  for (float& value : values) {
    uint16_t bits = 0;
    features.read(reinterpret_cast<char*>(&bits), sizeof(bits));
    value = from_float16(bits);
  }
  flags.seekg(kNpyHeaderBytes).read(reinterpret_cast<char*>(padding.data()), sizeof(padding));
  return features && flags;
}
