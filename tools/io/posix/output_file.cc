#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "io/posix/temporary_file.h"

namespace enc8::tools {
namespace {

// Unlike std::filesystem::canonical, this follows a link to a file that does not exist yet. The caller has
// ruled out loops.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (is_symlink(path)) path = path.parent_path() / read_symlink(path);
  return path;
}

}  // namespace

bool OutputFile::names_standard_output(const std::filesystem::path& target) {
  struct stat file {};
  struct stat output {};
  return stat(target.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         file.st_dev == output.st_dev && file.st_ino == output.st_ino;
}

void OutputFile::open() {
  struct stat status {};
  const bool exists = stat(target_.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || target_.empty())) fail();

  int descriptor = -1;
  if (standard_output_) {
    descriptor = dup(STDOUT_FILENO);  // reopening would lose the position that >> gave it
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor = ::open(target_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // A rename needs no permission on the file itself, but a read-only file is meant to stay.
    if (exists && access(target_.c_str(), W_OK) != 0) fail();
    destination_ = follow_links(target_);
    temporary_ = std::make_shared<TemporaryFile>(destination_.parent_path());
    if (temporary_->descriptor() >= 0) descriptor = dup(temporary_->descriptor());
  }
  if (descriptor < 0) fail();
  stream_.reset(fdopen(descriptor, "wb"));
  if (!stream_) fail();
  // This fails on file systems that have no permissions to keep.
  if (temporary_ && exists) fchmod(descriptor, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

void OutputFile::put_in_place() {
  // Without the sync, a power cut could leave the new name on a file with no contents.
  if (temporary_ && fsync(fileno(stream_.get())) != 0) fail();
  if (std::fclose(stream_.release()) != 0) fail();
  if (temporary_ && !temporary_->rename_to(destination_)) fail();
}

}  // namespace enc8::tools
