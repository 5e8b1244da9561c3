#pragma once

#include <functional>

namespace enc8::python {

// Runs `job` while other Python threads run. At its interruption points, Python's signal handlers get their
// turn, and what they raise, such as KeyboardInterrupt, ends the job.
void without_gil(const std::function<void()>& job);

}  // namespace enc8::python
