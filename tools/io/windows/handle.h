#pragma once

// Win32's handles, errors and texts, in the forms that the rest of the tools use.

#include <windows.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace enc8::tools {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// Opens what exists, and lets others do to it what `sharing` says. Null on failure.
Handle open_existing(const std::filesystem::path& path, DWORD access, DWORD sharing);

// The stream still owns it.
HANDLE handle_of(std::FILE* stream);

// GetLastError(), for a message.
std::string last_error();

std::string to_utf8(std::wstring_view text);
std::wstring to_utf16(std::string_view text);

}  // namespace enc8::tools
