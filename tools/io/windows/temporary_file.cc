#include "io/windows/temporary_file.h"

#include <algorithm>
#include <span>
#include <vector>

#include "io/temporary_name.h"

namespace enc8::tools {
namespace {

// A security descriptor with the file's access list. Empty if there is no file, or its file system has no
// lists.
std::vector<std::byte> permissions_of(const std::filesystem::path& file) {
  DWORD size = 0;
  GetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> descriptor(size);
  if (!GetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, descriptor.data(), size, &size)) return {};
  return descriptor;
}

}  // namespace

// Not FILE_FLAG_DELETE_ON_CLOSE, which cannot be taken back.
TemporaryFile::TemporaryFile(const std::filesystem::path& target) {
  std::vector<std::byte> permissions = permissions_of(target);
  SECURITY_ATTRIBUTES security = {sizeof security, permissions.empty() ? nullptr : permissions.data(), FALSE};
  const std::filesystem::path path = target.parent_path() / temporary_name();
  HANDLE file = CreateFileW(path.c_str(), GENERIC_WRITE | DELETE, 0, &security, CREATE_NEW, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return;
  file_.reset(file);
  mark_for_deletion(true);
}

bool TemporaryFile::rename_to(const std::filesystem::path& target) {
  const std::wstring& name = target.native();
  // The name runs on past the end of the structure, which has room for its terminator.
  const size_t name_bytes = name.size() * sizeof(wchar_t);
  std::vector<std::byte> buffer(sizeof(FILE_RENAME_INFO) + name_bytes);
  auto* request = reinterpret_cast<FILE_RENAME_INFO*>(buffer.data());
  request->ReplaceIfExists = TRUE;
  request->FileNameLength = static_cast<DWORD>(name_bytes);
  std::ranges::copy(std::as_bytes(std::span(name)), &buffer[offsetof(FILE_RENAME_INFO, FileName)]);

  if (mark_for_deletion(false) &&
      SetFileInformationByHandle(handle(), FileRenameInfo, request, static_cast<DWORD>(buffer.size()))) {
    return true;
  }
  const DWORD cause = GetLastError();
  mark_for_deletion(true);
  SetLastError(cause);
  return false;
}

bool TemporaryFile::mark_for_deletion(bool marked) {
  FILE_DISPOSITION_INFO request = {marked};
  return SetFileInformationByHandle(handle(), FileDispositionInfo, &request, sizeof request) != 0;
}

}  // namespace enc8::tools
