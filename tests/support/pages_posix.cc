#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "support/pages.h"

namespace enc8::testing {

GuardedPages::GuardedPages(size_t bytes, size_t forbidden) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  usable_ = (bytes / page + 1) * page;
  const size_t size = usable_ + forbidden;
  void* pages = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages, usable_, PROT_READ | PROT_WRITE) != 0)
    throw std::runtime_error("mmap failed");
  start_ = {static_cast<std::byte*>(pages), [size](std::byte* start) { munmap(start, size); }};
}

}  // namespace enc8::testing
