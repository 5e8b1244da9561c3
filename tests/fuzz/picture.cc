#include "picture/picture.h"

#include "io/error.h"

// Anything thrown but an Error is a finding.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    enc8::tools::decode_picture(std::as_bytes(std::span(data, size)), "input");
  } catch (const enc8::tools::Error&) {
    return 0;
  }
  return 0;
}
