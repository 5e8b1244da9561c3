// There is nothing to watch for: while a MappedFile lives, Windows refuses to open its file for writing.

#include "cli/file_watch.h"

namespace enc8::tools {

FileWatch::FileWatch(const std::vector<std::filesystem::path>&) {}

void FileWatch::require_unchanged() const {}

}  // namespace enc8::tools
