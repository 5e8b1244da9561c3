#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include "enc8/status.h"
#include "enc8/tensor.h"

// Returns from the calling function if a Status is not ok.
#define ENC8_TRY(expression)                                \
  do {                                                      \
    if (::enc8::Status tried = (expression); !tried.ok()) { \
      return tried;                                         \
    }                                                       \
  } while (false)

namespace enc8::detail {

// One value in an error message.
struct Field {
  Field(const char* value) : text(value) {}
  Field(const Shape& value) : shape(&value) {}
  template <std::unsigned_integral T>
  Field(T value) : magnitude(value) {}
  template <std::signed_integral T>
  Field(T value) : magnitude(value < 0 ? 0 - static_cast<uint64_t>(value) : value), negative(value < 0) {}

  const char* text = nullptr;
  const Shape* shape = nullptr;
  uint64_t magnitude = 0;
  bool negative = false;
};

Status format_failure(Code code, const char* format, std::initializer_list<Field> fields);

// A failure whose message is `format` with each {} replaced by the next field. Unlike snprintf, this is known
// to use no heap and little stack.
template <class... Fields>
[[gnu::cold, gnu::noinline]] Status fail(Code code, const char* format, Fields... fields) {
  return format_failure(code, format, {Field(fields)...});
}

}  // namespace enc8::detail
