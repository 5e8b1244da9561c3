#pragma once

#include <cstdint>

namespace enc8::detail {

// Since some fixed moment. It never goes back.
uint64_t nanoseconds_now();

}  // namespace enc8::detail
