#include "io/mapped_file.h"

#include "io/error.h"
#include "io/windows/handle.h"

namespace enc8::tools {

// The file is not shared for writing, and stays open while it is mapped. So its bytes cannot change, and a
// file that is still being written is refused.
void MappedFile::map(const std::filesystem::path& path) {
  const auto require = [&](bool success) {
    if (!success) throw Error("cannot read ", path, ": ", last_error());
  };
  Handle file = open_existing(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE);
  LARGE_INTEGER size{};
  require(file && GetFileSizeEx(file.get(), &size));
  if (size.QuadPart == 0) return;

  const Handle mapping(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  void* view = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  require(view != nullptr);
  size_ = static_cast<size_t>(size.QuadPart);
  start_ = {static_cast<std::byte*>(view),
            [kept = std::move(file)](std::byte* pages) { UnmapViewOfFile(pages); }};
}

void MappedFile::populate() const {
  WIN32_MEMORY_RANGE_ENTRY all = {start_.get(), bytes().size()};
  PrefetchVirtualMemory(GetCurrentProcess(), 1, &all, 0);
}

void MappedFile::release(std::span<const std::byte> part) const {
  // For pages that are not locked, this is the documented way out of the working set.
  if (!part.empty()) VirtualUnlock(const_cast<std::byte*>(part.data()), part.size());
}

}  // namespace enc8::tools
