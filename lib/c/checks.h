#pragma once

// What C++'s types rule out and C's do not: null pointers, empty handles, and enumerations out of range.

#include "base/fail.h"
#include "c/handles.h"
#include "c/translate.h"
#include "enc8/enc8.h"

// Returns from a C function if a check fails.
#define ENC8_REQUIRE(check)                                 \
  do {                                                      \
    if (const ::enc8::Status checked = (check); !checked) { \
      return ::enc8::c::to_c(checked);                      \
    }                                                       \
  } while (false)

namespace enc8::c {

// In each, `name` is the argument's name in enc8.h.
Status check_pointer(const char* name, const void* pointer);
Status check_buffer(const char* name, const void* values, size_t count);
Status check_enumeration(const char* name, int32_t value, int32_t last);
// Anything but zeros is a struct that was never initialized, or a field that only a newer enc8 has.
Status check_reserved(const char* name, std::span<const size_t> reserved);

Status check_handle(const char* name, const Handle auto* handle) {
  ENC8_TRY(check_pointer(name, handle));
  return is_empty(*handle) ? detail::fail(Code::kBadArgument, "{} is an empty handle", name) : Status();
}

Status check_arena(const enc8_arena* arena);
Status check_options(const enc8_options* options);
Status check_inputs(const enc8_inputs* inputs);
Status check_image(const enc8_image* image);
Status check_limits(const enc8_detector_limits* limits);

}  // namespace enc8::c
