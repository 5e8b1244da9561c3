#pragma once

// What the tools ask of the operating system, beyond whole files. The folders posix and windows each have an
// answer.

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>

namespace enc8::tools {

// Zeroed memory that starts on a page boundary. Throws std::bad_alloc.
std::span<std::byte> map_pages(size_t size);
void unmap_pages(std::span<std::byte> pages);

// The cores that this process may keep busy.
size_t usable_cores();

bool errors_go_to_terminal();

// Whether a folder lists this name, be it for a link that leads nowhere.
bool has_entry(const std::filesystem::path& path);

// Whether files can be made in `folder`. If not, errno has the cause.
bool can_write_in(const std::filesystem::path& folder);

// A binary stream, or null with errno set.
std::FILE* open_for_reading(const std::filesystem::path& path);

// As fread, except that what is typed at a console comes as UTF-8, a line at a time. Returns 0 at the end.
size_t read_block(std::FILE* stream, std::span<char> block);

}  // namespace enc8::tools
