#include "platform/clock.h"

#include "platform/system.h"

namespace enc8::detail {

uint64_t nanoseconds_now() { return os::monotonic_nanoseconds(); }

}  // namespace enc8::detail
