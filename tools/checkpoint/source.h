#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "io/bytes.h"
#include "io/escape.h"
#include "io/mapped_file.h"

namespace enc8::tools {

// One file of a checkpoint, shared by its tensors.
struct Source {
  explicit Source(const std::filesystem::path& location)
      : file(location), bytes(file->bytes()), path(location.string()) {}
  // `contents` must outlive every tensor.
  Source(Bytes contents, std::string_view location) : bytes(contents), path(location) {}

  std::optional<MappedFile> file;
  Bytes bytes;
  std::string path;
  std::string name = quote(path);  // for messages
};

}  // namespace enc8::tools
