#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <catch_amalgamated.hpp>
#include <cstdio>

#include "io/error.h"

namespace enc8::testing {

inline constexpr int kRefused = 3;

// Returns the wait status of a process that runs `body`, and exits with kRefused if that throws.
template <class Body>
int run_in_child(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    try {
      body();
    } catch (const tools::Error&) {
      _exit(kRefused);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

}  // namespace enc8::testing
