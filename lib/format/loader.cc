// Settings and plain tensors. Matrices are in matrices.cc.

#include "format/loader.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.h"

namespace enc8::detail {

Loader::Loader(size_t file_bytes, Checksum& checksum, MemoryPlan& memory)
    : kernels_(best_kernels()), memory_(memory), checksum_(&checksum), unclaimed_bytes_(file_bytes) {}

Loader::Loader(const KernelSet& kernels, const Options& options, MemoryPlan& memory)
    : kernels_(kernels), options_(options), memory_(memory) {}

void Loader::require(bool condition, const char* name, const char* fault) {
  if (!status_ || condition) return;
  status_ = layer_ ? fail(Code::kBadModel, "invalid model: layer {}: {} {}", *layer_, name, fault)
                   : fail(Code::kBadModel, "invalid model: {} {}", name, fault);
}

size_t Loader::size(size_t value, size_t limit, const char* name) {
  if (status_ && (value == 0 || value > limit)) {
    status_ = fail(Code::kBadModel, "invalid model: {} is {}, outside 1 to {}", name, value, limit);
  }
  return status_ ? value : 1;
}

float Loader::positive(float value, const char* name) {
  require(std::isnormal(value) && value > 0, name, "is not a positive, finite number");
  return value;
}

const int8_t* Loader::bytes(const Vector<int8_t>* field, size_t rows, size_t columns, const char* name) {
  return borrow_or_copy(claim(field, rows, columns, name));
}

const float* Loader::floats(const Vector<float>* field, size_t rows, size_t columns, const char* name) {
  const std::span<const float> values = claim(field, rows, columns, name);
  verify_floats(values, name);
  return borrow_or_copy(values);
}

const float* Loader::scales(const Vector<float>* field, size_t count, const char* name) {
  const std::span<const float> values = claim(field, count, 1, name);
  verify_scales(values, name);
  return borrow_or_copy(values);
}

void Loader::verify_floats(std::span<const float> values, const char* name) {
  constexpr size_t kCachedFloats = 4096;
  for (size_t first = 0; verifying() && first < values.size(); first += kCachedFloats) {
    const std::span<const float> part = values.subspan(first, std::min(kCachedFloats, values.size() - first));
    checksum_->advance_through(std::as_bytes(part));
    require(kernels_.verify->all_within(part, std::numeric_limits<float>::lowest()), name,
            "holds NaN or inf");
  }
}

void Loader::verify_scales(std::span<const float> values, const char* name) {
  require(!verifying() || kernels_.verify->all_within(values, std::numeric_limits<float>::min()), name,
          "has a scale that is not a positive, finite number");
}

}  // namespace enc8::detail
