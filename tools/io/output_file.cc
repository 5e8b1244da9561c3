#include "io/output_file.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "io/error.h"

namespace enc8::tools {

namespace fs = std::filesystem;

bool FileKind::matches_file(const fs::path& path) const {
  std::string start(offset + signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return matches(start);
}

OutputFile::OutputFile(const fs::path& target, const std::vector<fs::path>& inputs,
                       const std::optional<FileKind>& kind)
    : target_(target), standard_output_(names_standard_output(target)) {
  if (std::error_code left_for_open; fs::is_regular_file(target, left_for_open)) {
    for (const fs::path& input : inputs) {
      if (std::error_code absent; fs::equivalent(target, input, absent))
        throw Error("the output ", target, " would overwrite the input ", input);
    }
    if (kind && !standard_output_ && !fs::is_empty(target) && !kind->matches_file(target)) {
      throw Error("the output ", target, " exists and is not ", kind->name,
                  "; choose another name, or remove it first");
    }
  }
  open();
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) fail();
}

void OutputFile::write(std::string_view text) { write(std::as_bytes(std::span(text))); }

void OutputFile::commit() {
  if (std::fflush(stream_.get()) != 0 || std::ferror(stream_.get()) != 0) fail();
  put_in_place();
  temporary_.reset();
}

void OutputFile::fail() const { throw Error("cannot write ", target_, ": ", std::strerror(errno)); }

}  // namespace enc8::tools
