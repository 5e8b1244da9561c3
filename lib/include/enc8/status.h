#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace enc8 {

enum class Code {
  kOk,
  kBadModel,       // not a model file, or a damaged one
  kNewerFormat,    // the file needs a newer enc8
  kArenaTooSmall,  // the message has the size that is needed
  kBadArgument,
  kBadShape,
  kOverLimit,    // past the session's limits, the model's or the library's
  kNotFinite,    // NaN or inf in an input, or overflow on the way
  kUnsupported,  // this CPU, model or system cannot do that
  kInterrupted,  // the caller asked to stop
};

// The outcome of a call. It holds its own message, so it needs no heap and outlives everything else.
class [[nodiscard]] Status {
 public:
  static constexpr size_t kMessageCapacity = 200;

  Status() = default;
  Status(Code code, std::string_view message) : code_(code) {
    for (size_t i = 0; i < message.size() && i + 1 < kMessageCapacity; ++i) message_[i] = message[i];
  }

  bool ok() const { return code_ == Code::kOk; }
  explicit operator bool() const { return ok(); }
  Code code() const { return code_; }
  const char* message() const { return message_.data(); }

 private:
  Code code_ = Code::kOk;
  std::array<char, kMessageCapacity> message_{};
};

// A value, or the status that says why there is none. Dereference it only if ok().
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(const Status& failure) : status_(failure) {}

  bool ok() const { return value_.has_value(); }
  explicit operator bool() const { return ok(); }
  const Status& status() const { return status_; }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T* operator->() & { return &*value_; }
  const T* operator->() const& { return &*value_; }

  // A temporary that owns something, such as a ThreadPool, may be moved from. It may not be used where it is.
  T&& operator*() && { return std::move(*value_); }
  T* operator->() && {
    static_assert(std::is_trivially_destructible_v<T>,
                  "keep this result in a variable: it owns what it lends");
    return &*value_;
  }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace enc8
