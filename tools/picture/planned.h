#pragma once

#include <cstddef>
#include <vector>

#include "base/memory_plan.h"

namespace enc8::tools {

// One of the runtime's objects that are made as T(MemoryPlan&, arguments...), with its memory on the heap.
template <class T>
class Planned {
 public:
  explicit Planned(const auto&... arguments)
      : memory_(bytes_needed(arguments...)), object_(plan_, arguments...) {}
  Planned(const Planned&) = delete;
  Planned& operator=(const Planned&) = delete;

  const T* operator->() const { return &object_; }

 private:
  static size_t bytes_needed(const auto&... arguments) {
    detail::MemoryPlan counter;
    static_cast<void>(T(counter, arguments...));
    return counter.bytes_needed();
  }

  std::vector<std::byte> memory_;
  detail::MemoryPlan plan_{memory_};
  T object_;
};

}  // namespace enc8::tools
