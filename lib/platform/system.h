#pragma once

// Threads, locks, time and memory from the operating system. Each header below defines the same names in
// enc8::detail::os. Neither uses the C++ library's threads or clocks, which would make C programs link it.

#ifdef _WIN32
#include "platform/win32.h"
#else
#include "platform/posix.h"
#endif
