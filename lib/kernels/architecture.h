#pragma once

namespace enc8::detail {

#if defined(__x86_64__)
inline constexpr bool kX86 = true, kArm64 = false;
#elif defined(__aarch64__)
inline constexpr bool kX86 = false, kArm64 = true;
#elif defined(__arm__)
inline constexpr bool kX86 = false, kArm64 = false;
#else
#error "enc8 runs on x86-64, aarch64 and armv7"
#endif
inline constexpr bool kArm = !kX86;

}  // namespace enc8::detail
