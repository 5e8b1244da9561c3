#include "io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "io/error.h"

namespace enc8::tools {
namespace {

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

[[noreturn]] void fail(const std::filesystem::path& path) {
  throw Error("cannot read ", path, ": ", std::strerror(errno));
}

}  // namespace

void MappedFile::map(const std::filesystem::path& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) fail(path);
  if (!std::in_range<ptrdiff_t>(status.st_size)) throw Error(path, " is too large for a 32-bit program");
  if (status.st_size == 0) return;

  size_ = static_cast<size_t>(status.st_size);
  void* start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED) fail(path);
  start_ = {static_cast<std::byte*>(start), [size = size_](std::byte* pages) { munmap(pages, size); }};
}

void MappedFile::populate() const {
#ifdef MADV_POPULATE_READ
  madvise(start_.get(), bytes().size(), MADV_POPULATE_READ);  // Linux before 5.14 refuses, and faults instead
#endif
}

void MappedFile::release(std::span<const std::byte> part) const {
  if (part.empty()) return;
  // A page fault also maps its neighbours, those released earlier among them, so release a wide margin.
  constexpr size_t kBlock = size_t{2} << 20;
  const auto offset = static_cast<size_t>(part.data() - start_.get());
  const size_t begin = (std::max(offset / kBlock, size_t{1}) - 1) * kBlock;
  const size_t end = std::min(offset + part.size() + kBlock, bytes().size());
  madvise(start_.get() + begin, end - begin, MADV_DONTNEED);
}

}  // namespace enc8::tools
