#include "io/system.h"

#include <cerrno>
#include <new>

#include "io/windows/console.h"
#include "io/windows/temporary_file.h"
#include "platform/system.h"

namespace enc8::tools {

std::span<std::byte> map_pages(size_t size) {
  void* pages = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (!pages) throw std::bad_alloc();
  return {static_cast<std::byte*>(pages), size};
}

void unmap_pages(std::span<std::byte> pages) { VirtualFree(pages.data(), 0, MEM_RELEASE); }

size_t usable_cores() { return detail::os::usable_cores(); }

bool errors_go_to_terminal() { return is_console(stderr); }

bool has_entry(const std::filesystem::path& path) {
  return GetFileAttributesW(path.c_str()) != INVALID_FILE_ATTRIBUTES;
}

// _waccess does not read access lists.
bool can_write_in(const std::filesystem::path& folder) {
  if (TemporaryFile(folder / "probe").handle()) return true;
  errno = EACCES;
  return false;
}

std::FILE* open_for_reading(const std::filesystem::path& path) {
  if (std::error_code ignored; !is_directory(path, ignored)) return _wfopen(path.c_str(), L"rb");
  errno = EISDIR;
  return nullptr;
}

size_t read_block(std::FILE* stream, std::span<char> block) {
  if (!is_console(stream)) return std::fread(block.data(), 1, block.size(), stream);
  const std::string line = read_console(stream, block.size());
  return line.copy(block.data(), block.size());
}

}  // namespace enc8::tools
