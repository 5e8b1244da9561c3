#pragma once

#include <memory>
#include <vector>

#include "engine/engine.h"

namespace enc8::python {

// A model that any number of Python threads may call at once. Each call borrows an engine, which is its
// scratch memory; the weights are shared.
//
// The GIL is the only lock, so a child of fork finds none held. Borrow an engine, and let go of it, only
// while holding the GIL.
class Runner {
 public:
  Runner(std::shared_ptr<const tools::OpenModel> opened, size_t threads);

  const Model& model() const { return opened_->model; }
  size_t threads() const { return threads_; }

  std::shared_ptr<tools::Engine> engine() { return borrow(engines_); }
  std::shared_ptr<tools::DetectorEngine> detector() { return borrow(detectors_); }

  // For a child of fork, which has none of its parent's threads: later calls start new ones.
  static void forget_threads();

 private:
  template <class Engine>
  std::shared_ptr<Engine> borrow(std::vector<std::shared_ptr<Engine>>& engines);

  std::shared_ptr<const tools::OpenModel> opened_;
  size_t threads_;
  size_t forks_ = 0;  // before these engines were made
  // One that nobody else holds is idle.
  std::vector<std::shared_ptr<tools::Engine>> engines_;
  std::vector<std::shared_ptr<tools::DetectorEngine>> detectors_;
};

}  // namespace enc8::python
