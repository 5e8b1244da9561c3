#include "checkpoint/stored_tensor.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "checkpoint/element_type.h"
#include "checkpoint/source.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/interruption.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

// Has no early exit, so that it is vectorized.
bool all_finite(std::span<const float> values) {
  unsigned bad = 0;
  for (const float value : values) bad |= std::abs(value) <= std::numeric_limits<float>::max() ? 0U : 1U;
  return bad == 0;
}

}  // namespace

template <class... Parts>
void StoredTensor::refuse(const Parts&... parts) const {
  throw Error(source_->name, ": tensor ", quote(name_), " ", parts...);
}

StoredTensor::StoredTensor(std::shared_ptr<const Source> source, std::string name, const Layout& layout)
    : source_(std::move(source)), name_(std::move(name)), type_(layout.type) {
  const size_t rank = layout.shape.size();
  if (name_.size() > kMaxNameBytes) refuse("has a name longer than the limit of ", kMaxNameBytes, " bytes");
  if (rank > kMaxRank) refuse("has more than the limit of ", kMaxRank, " dimensions");
  if (!layout.strides.empty() && layout.strides.size() != rank)
    refuse("has strides that do not fit its shape");

  // Zeros count as ones here, so that an empty tensor cannot claim a huge dimension either.
  const uint64_t capacity = uint64_t{layout.storage.size()} * 8 / type_->bits;
  size_t product = 1;
  for (const uint64_t dimension : layout.shape) {
    if (__builtin_mul_overflow(product, std::max(dimension, uint64_t{1}), &product) ||
        product > std::max<uint64_t>(capacity, kMaxRepeatedValues)) {
      refuse("claims far more values than the ", capacity, " that are stored");
    }
    shape_.push_back(static_cast<size_t>(dimension));
  }
  if (std::ranges::count(shape_, size_t{0}) > 0) return;
  size_ = product;

  strides_.resize(rank);
  uint64_t last = layout.offset;
  uint64_t row_major = 1;
  for (size_t axis = rank; axis-- > 0; row_major *= shape_[axis]) {
    // torch leaves any stride on an axis of one.
    const uint64_t stride = layout.strides.empty() || shape_[axis] == 1 ? row_major : layout.strides[axis];
    uint64_t reach = 0;
    if (__builtin_mul_overflow(stride, shape_[axis] - 1, &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      refuse("has strides that overflow");
    }
    strides_[axis] = static_cast<size_t>(stride);
    contiguous_ = contiguous_ && stride == row_major;
  }
  if (last >= capacity) refuse("reaches past the ", capacity, " values that are stored");
  data_ = layout.storage.subspan(static_cast<size_t>(layout.offset * type_->bits / 8));
}

void StoredTensor::read(size_t first, std::span<float> out) const {
  if (type_->quantized) refuse("is already quantized, as ", type_->name, "; convert the float checkpoint");
  if (type_->decode == nullptr) refuse("holds ", type_->name, ", not float16, bfloat16, float32 or float64");
  if (first > size_ || out.size() > size_ - first) refuse("has only ", size_, " values");

  // In blocks, so that reading a whole tensor does not keep all its pages, and the check finds it in cache.
  constexpr size_t kBlock = size_t{1} << 18;
  for (size_t done = 0; done < out.size(); done += kBlock) {
    const std::span<float> block = out.subspan(done, std::min(kBlock, out.size() - done));
    interruption_point();
    read_block(first + done, block);
    if (all_finite(block)) continue;
    const auto bad = std::ranges::find_if(block, [](float value) { return !std::isfinite(value); });
    refuse("has ", std::isnan(*bad) ? "a NaN" : "an infinite", " value at index ",
           first + done + static_cast<size_t>(bad - block.begin()));
  }
}

// Decodes run by run, where a run is the values that one stride reaches.
void StoredTensor::read_block(size_t first, std::span<float> out) const {
  const size_t run_length = contiguous_ ? size_ : shape_.back();
  const size_t stride = contiguous_ ? 1 : strides_.back();
  const size_t element_size = type_->bits / 8;
  size_t lowest = SIZE_MAX;
  size_t highest = 0;
  while (!out.empty()) {
    size_t position = 0;
    for (size_t axis = shape_.size(), rest = first; axis-- > 0; rest /= shape_[axis]) {
      position += rest % shape_[axis] * strides_[axis];
    }
    const size_t count = std::min(out.size(), run_length - first % run_length);
    type_->decode(&data_[position * element_size], stride, count, out.data());
    lowest = std::min(lowest, position);
    highest = std::max(highest, position + (count - 1) * stride);
    first += count;
    out = out.subspan(count);
  }
  if (source_->file) {
    source_->file->release(data_.subspan(lowest * element_size, (highest - lowest + 1) * element_size));
  }
}

}  // namespace enc8::tools
