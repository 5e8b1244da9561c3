#pragma once

// Values from C to C++ and back. Those that come from C have passed c/checks.h.

#include "c/handles.h"
#include "enc8/detector.h"
#include "enc8/enc8.h"
#include "enc8/encoder.h"
#include "enc8/image.h"

namespace enc8::c {

Options from_c(const enc8_options* options);
Limits from_c(const enc8_limits* limits);
Executor from_c(const enc8_executor* executor);
Inputs from_c(const enc8_inputs* inputs);
Image from_c(const enc8_image* image);
DetectorLimits from_c(const enc8_detector_limits* limits);

enc8_status to_c(const Status& status);
enc8_config to_c(const Config& config);
enc8_detection to_c(const Detection& object);
enc8_shape to_c(const Shape& shape);
inline enc8_arena_sizes to_c(const ArenaSizes& sizes) { return {sizes.weights, sizes.scratch}; }
inline size_t to_c(size_t count) { return count; }

// Writes the value, if there is one, and returns the status.
template <class T, class Out>
enc8_status deliver(const Result<T>& result, Out* out) {
  if (!result) return to_c(result.status());
  if constexpr (Handle<Out>) {
    store(*result, out);
  } else {
    *out = to_c(*result);
  }
  return {};
}

// An Arena that, when it goes, advances the caller's past what was taken.
class BorrowedArena : public Arena {
 public:
  explicit BorrowedArena(enc8_arena* owner)
      : Arena({static_cast<std::byte*>(owner->next), owner->remaining}), owner_(owner) {}
  ~BorrowedArena() {
    *owner_ = {static_cast<std::byte*>(owner_->next) + (owner_->remaining - remaining()), remaining()};
  }

 private:
  enc8_arena* owner_;
};

}  // namespace enc8::c
