#include "io/system.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <new>

#include "platform/system.h"

namespace enc8::tools {

std::span<std::byte> map_pages(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Huge pages save faults and TLB misses. The system uses them only where one fits inside the mapping, so a
  // small buffer never pays for zeroing one.
  madvise(pages, size, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(pages), size};
}

void unmap_pages(std::span<std::byte> pages) { munmap(pages.data(), pages.size()); }

size_t usable_cores() {
  const size_t cores = detail::os::usable_cores();
  // A Linux container's share of CPU time is "QUOTA PERIOD", or "max PERIOD" if it has no limit.
  size_t quota = 0, period = 0;
  const bool limited = std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0;
  return limited ? std::clamp<size_t>((quota + period - 1) / period, 1, cores) : cores;
}

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

bool has_entry(const std::filesystem::path& path) { return exists(symlink_status(path)); }

bool can_write_in(const std::filesystem::path& folder) { return access(folder.c_str(), W_OK) == 0; }

std::FILE* open_for_reading(const std::filesystem::path& path) { return std::fopen(path.c_str(), "rb"); }

size_t read_block(std::FILE* stream, std::span<char> block) {
  // After the end, a terminal would wait for more.
  return std::feof(stream) != 0 ? 0 : std::fread(block.data(), 1, block.size(), stream);
}

}  // namespace enc8::tools
