#include "module/runner.h"

#include <algorithm>
#include <map>
#include <utility>

#include "io/system.h"

namespace enc8::python {
namespace {

size_t forks = 0;

// By their number of threads, then by the caller.
std::map<std::pair<size_t, size_t>, std::weak_ptr<ThreadPool>> pools;

// A pool's threads spin while they wait, so models share them, and callers for whom there are no cores left
// take turns on one.
std::shared_ptr<ThreadPool> pool_for(size_t threads, size_t caller) {
  if (threads == 1) return nullptr;
  std::weak_ptr<ThreadPool>& known =
      pools[{threads, caller % std::max<size_t>(tools::usable_cores() / threads, 1)}];
  std::shared_ptr<ThreadPool> pool = known.lock();
  if (!pool) known = pool = std::make_shared<ThreadPool>(tools::require(ThreadPool::create(threads)));
  return pool;
}

}  // namespace

Runner::Runner(std::shared_ptr<const tools::OpenModel> opened, size_t threads)
    : opened_(std::move(opened)), threads_(std::min({threads, tools::usable_cores(), Limits::kMaxThreads})) {}

void Runner::forget_threads() {
  ++forks;
  pools.clear();
}

template <class Engine>
std::shared_ptr<Engine> Runner::borrow(std::vector<std::shared_ptr<Engine>>& engines) {
  if (std::exchange(forks_, forks) != forks) {
    engines_.clear();
    detectors_.clear();
  }
  const auto idle = std::ranges::find(engines, 1, &std::shared_ptr<Engine>::use_count);
  if (idle != engines.end()) return *idle;
  const tools::SharedParts parts = {opened_, pool_for(threads_, engines.size())};
  return engines.emplace_back(std::make_shared<Engine>(tools::EngineFlags{.threads = threads_}, parts));
}

template std::shared_ptr<tools::Engine> Runner::borrow(std::vector<std::shared_ptr<tools::Engine>>&);
template std::shared_ptr<tools::DetectorEngine> Runner::borrow(
    std::vector<std::shared_ptr<tools::DetectorEngine>>&);

}  // namespace enc8::python
