#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "checkpoint/formats.h"
#include "io/error.h"

namespace enc8::fuzz {

// Runs a checkpoint reader, then reads both ends of each tensor. Anything thrown but an Error is a finding.
template <class Reader>
void read_tensors(Reader reader, const uint8_t* data, size_t size) {
  tools::Checkpoint checkpoint;
  try {
    checkpoint = reader(std::make_shared<const tools::Source>(std::as_bytes(std::span(data, size)), "input"));
  } catch (const tools::Error&) {
    return;
  }
  checkpoint.arguments.dump();  // throws if a string is not UTF-8
  for (const auto& [name, tensor] : checkpoint.tensors) {
    std::vector<float> values(std::min(tensor.size(), size_t{1024}));
    for (const size_t first : {size_t{0}, tensor.size() - values.size()}) {
      try {
        tensor.read(first, values);
      } catch (const tools::Error&) {
        continue;
      }
    }
  }
}

}  // namespace enc8::fuzz
