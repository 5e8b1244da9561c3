#include "io/windows/handle.h"

#include <io.h>

#include <system_error>

namespace enc8::tools {

Handle open_existing(const std::filesystem::path& path, DWORD access, DWORD sharing) {
  HANDLE file = CreateFileW(path.c_str(), access, sharing, nullptr, OPEN_EXISTING, 0, nullptr);
  return Handle(file == INVALID_HANDLE_VALUE ? nullptr : file);
}

HANDLE handle_of(std::FILE* stream) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));  // NOLINT(performance-no-int-to-ptr)
}

std::string last_error() {
  const DWORD code = GetLastError();
  if (code == ERROR_SHARING_VIOLATION) return "another program is using it";
  // The words of errno, where it has some, as on other systems.
  return std::system_category().default_error_condition(static_cast<int>(code)).message();
}

// Both of these put U+FFFD in place of what is invalid.
std::string to_utf8(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), result.data(),
                                    static_cast<int>(result.size()), nullptr, nullptr));
  return result;
}

std::wstring to_utf16(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), result.data(),
                                    static_cast<int>(result.size())));
  return result;
}

}  // namespace enc8::tools
