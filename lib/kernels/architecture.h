#pragma once

// Which kernels this build has. cmake/architecture.cmake decides whether they are the plain ones alone.

namespace enc8::detail {

#if defined(ENC8_PLAIN)
inline constexpr bool kX86 = false, kArm = false, kArm64 = false;
#elif defined(__x86_64__)
inline constexpr bool kX86 = true, kArm = false, kArm64 = false;
#elif defined(__aarch64__)
inline constexpr bool kX86 = false, kArm = true, kArm64 = true;
#else
inline constexpr bool kX86 = false, kArm = true, kArm64 = false;
#endif
inline constexpr bool kPlain = !kX86 && !kArm;

}  // namespace enc8::detail
