#include "io/output_file.h"

#include <fcntl.h>
#include <io.h>

#include <cerrno>

#include "io/error.h"
#include "io/windows/temporary_file.h"

namespace enc8::tools {
namespace {

[[noreturn]] void refuse_output(const std::filesystem::path& target) {
  throw Error("cannot write ", target, ": ", last_error());
}

// With its links followed. Some file systems cannot tell, and have no links.
std::filesystem::path final_path(HANDLE file, const std::filesystem::path& opened_as) {
  std::wstring path(GetFinalPathNameByHandleW(file, nullptr, 0, 0), L'\0');
  path.resize(GetFinalPathNameByHandleW(file, path.data(), static_cast<DWORD>(path.size()), 0));
  return path.empty() ? absolute(opened_as) : std::filesystem::path(path);
}

// A binary stream with a handle of its own, or null.
std::FILE* stream_to(HANDLE file) {
  HANDLE copy = nullptr;
  if (!DuplicateHandle(GetCurrentProcess(), file, GetCurrentProcess(), &copy, 0, FALSE,
                       DUPLICATE_SAME_ACCESS))
    return nullptr;
  return _fdopen(_open_osfhandle(reinterpret_cast<intptr_t>(copy), _O_WRONLY | _O_BINARY), "wb");
}

}  // namespace

// Windows has no name for it, so it goes by the one that it has elsewhere.
bool OutputFile::names_standard_output(const std::filesystem::path& target) {
  return target == "/dev/stdout";
}

void OutputFile::open() {
  const auto write_to = [&](HANDLE file) {
    if (file) stream_.reset(stream_to(file));
    if (!stream_) refuse_output(target_);
  };
  if (standard_output_) return write_to(handle_of(stdout));
  if (std::error_code ignored; target_.empty() || is_directory(target_, ignored)) {
    errno = target_.empty() ? ENOENT : EISDIR;
    fail();
  }

  // A file that is read-only, or that another program has mapped, could not be replaced once the work is
  // done.
  const Handle existing = open_existing(target_, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE);
  if (!existing && GetLastError() != ERROR_FILE_NOT_FOUND) refuse_output(target_);
  if (existing && GetFileType(existing.get()) != FILE_TYPE_DISK) return write_to(existing.get());

  destination_ = existing ? final_path(existing.get(), target_) : absolute(target_);
  temporary_ = std::make_shared<TemporaryFile>(destination_);
  write_to(temporary_->handle());
}

void OutputFile::put_in_place() {
  if (std::fclose(stream_.release()) != 0) fail();
  // Without the flush, a power cut could leave the new name on a file with no contents.
  if (temporary_ && !(FlushFileBuffers(temporary_->handle()) && temporary_->rename_to(destination_)))
    refuse_output(target_);
}

}  // namespace enc8::tools
