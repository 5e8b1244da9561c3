#include "module/gil.h"

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

#include "io/interruption.h"

namespace enc8::python {
namespace {

using Clock = std::chrono::steady_clock;

// While another thread runs Python, getting the GIL takes 5 ms.
constexpr std::chrono::milliseconds kBetweenChecks{100};

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(); }

  void check_signals() {
    if (Clock::now() < next_check_) return;
    take_back();
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
    thread_ = PyEval_SaveThread();
    next_check_ = Clock::now() + kBetweenChecks;
  }

 private:
  void take_back() {
    try {
      if (thread_) PyEval_RestoreThread(std::exchange(thread_, nullptr));
    } catch (...) {
      // Python is shutting down, and before 3.14 it ends a daemon thread here by unwinding its stack, which
      // would abort the process. Later versions do as this does.
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  PyThreadState* thread_ = PyEval_SaveThread();
  Clock::time_point next_check_ = Clock::now() + kBetweenChecks;
};

}  // namespace

void without_gil(const std::function<void()>& job) {
  ReleasedGil gil;
  const tools::Interruptible scope([&gil] { gil.check_signals(); });
  job();
}

}  // namespace enc8::python
