#include "io/mapped_file.h"

#include "io/error.h"

namespace enc8::tools {

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code left_for_map;
  const std::filesystem::file_status file = status(path, left_for_map);
  if (is_directory(file)) throw Error(path, " is a folder, not a file");
  if (is_other(file)) throw Error(path, " is a pipe or a device; save its contents to a file first");
  map(path);
}

}  // namespace enc8::tools
