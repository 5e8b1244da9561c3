#pragma once

#include <cstddef>
#include <span>

#include "enc8/threads.h"
#include "nn/sequence.h"
#include "nn/worker.h"

namespace enc8::detail {

// A session's threads.
struct Team {
  // A pass: cuts `tokens` into tiles, calls work(tile, worker) on each, and returns when all are done. Rows
  // that overflow are recorded in `sequence`, under `step`.
  template <class Work>
  void for_each_tile(std::span<const Token> tokens, const Sequence& sequence, Step step,
                     const Work& work) const {
    run_pass(tokens, sequence, step, &work, [](const void* erased, TokenTile tile, Worker& worker) {
      (*static_cast<const Work*>(erased))(tile, worker);
    });
  }

  void run_pass(std::span<const Token> tokens, const Sequence& sequence, Step step, const void* work,
                void (*call)(const void* work, TokenTile, Worker&)) const;

  std::span<Worker> workers;
  Executor executor;  // not needed for one worker
};

}  // namespace enc8::detail
