#include <windows.h>

#include <stdexcept>

#include "support/pages.h"

namespace enc8::testing {

GuardedPages::GuardedPages(size_t bytes, size_t forbidden) {
  constexpr size_t kPage = 4096;
  usable_ = (bytes / kPage + 1) * kPage;
  void* pages = VirtualAlloc(nullptr, usable_ + forbidden, MEM_RESERVE, PAGE_NOACCESS);
  if (!pages || !VirtualAlloc(pages, usable_, MEM_COMMIT, PAGE_READWRITE))
    throw std::runtime_error("VirtualAlloc failed");
  start_ = {static_cast<std::byte*>(pages), [](std::byte* start) { VirtualFree(start, 0, MEM_RELEASE); }};
}

}  // namespace enc8::testing
