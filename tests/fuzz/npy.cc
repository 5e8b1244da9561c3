#include "io/npy.h"

#include "io/error.h"

namespace {

using enc8::tools::NpyArray;

// Anything thrown but an Error is a finding.
template <class Values>
void read_as(Values (NpyArray::*values)(const std::optional<enc8::tools::Slice>&) const, const uint8_t* data,
             size_t size) {
  try {
    (NpyArray::parse(std::as_bytes(std::span(data, size)), "input").*values)(std::nullopt);
  } catch (const enc8::tools::Error&) {
    return;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  read_as(&NpyArray::floats, data, size);
  read_as(&NpyArray::integers, data, size);
  read_as(&NpyArray::flags, data, size);
  return 0;
}
