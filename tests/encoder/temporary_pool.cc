// A mistake that must not compile: the pool is destroyed before its executor is used.

#include "enc8/threads.h"

#ifndef __clang_analyzer__
enc8::Executor dangling() { return enc8::ThreadPool::create(2)->executor(); }
#endif
