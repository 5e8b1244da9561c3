#include "read_tensors.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  enc8::fuzz::read_tensors(enc8::tools::read_safetensors, data, size);
  return 0;
}
