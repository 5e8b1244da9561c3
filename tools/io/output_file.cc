#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "io/error.h"
#include "io/temporary_file.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;

bool same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool same_as_standard_output(const struct stat& file) {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && same_file(file, output);
}

// Unlike fs::canonical, this follows a link to a file that does not exist yet. The caller has ruled out
// loops.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

bool FileKind::matches_file(const fs::path& path) const {
  std::string start(offset + signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return matches(start);
}

OutputFile::OutputFile(const fs::path& target, const std::vector<fs::path>& inputs,
                       const std::optional<FileKind>& kind)
    : target_(target) {
  struct stat status {};
  const bool exists = stat(target.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || target.empty())) fail();

  const bool regular = exists && S_ISREG(status.st_mode);
  for (const fs::path& input : inputs) {
    struct stat other {};
    if (regular && stat(input.c_str(), &other) == 0 && same_file(status, other)) {
      throw Error("the output ", target, " would overwrite the input ", input);
    }
  }

  int descriptor = -1;
  standard_output_ = exists && same_as_standard_output(status);
  if (standard_output_) {
    descriptor = dup(STDOUT_FILENO);  // reopening would lose the position that >> gave it
  } else if (exists && !regular) {
    descriptor = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // A rename needs no permission on the file itself, but a read-only file is meant to stay.
    if (exists && access(target.c_str(), W_OK) != 0) fail();
    if (exists && status.st_size > 0 && kind && !kind->matches_file(target)) {
      throw Error("the output ", target, " exists and is not ", kind->name,
                  "; choose another name, or remove it first");
    }
    destination_ = follow_links(target);
    temporary_ = std::make_unique<TemporaryFile>(destination_.parent_path());
    if (temporary_->descriptor() >= 0) descriptor = dup(temporary_->descriptor());
  }
  if (descriptor < 0) fail();
  stream_.reset(fdopen(descriptor, "wb"));
  if (!stream_) fail();
  // This fails on file systems that have no permissions to keep.
  if (temporary_ && exists) fchmod(descriptor, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::span<const std::byte> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) fail();
}

void OutputFile::write(std::string_view text) { write(std::as_bytes(std::span(text))); }

void OutputFile::commit() {
  if (std::fflush(stream_.get()) != 0 || std::ferror(stream_.get()) != 0) fail();
  // Without the sync, a power cut could leave the new name on a file with no contents.
  if (temporary_ && fsync(fileno(stream_.get())) != 0) fail();
  if (std::fclose(stream_.release()) != 0) fail();
  if (temporary_ && !temporary_->rename_to(destination_)) fail();
  temporary_.reset();
}

void OutputFile::fail() const { throw Error("cannot write ", target_, ": ", std::strerror(errno)); }

}  // namespace enc8::tools
