#pragma once

#include <filesystem>
#include <memory>
#include <vector>

namespace enc8::tools {

// Guards against files that are written to while they are mapped, as when a model is copied over. A mapping
// shows the new bytes, which nobody has verified, so the program may compute garbage or crash.
//
// The system stamps a file before it changes the bytes. So a result is sound if require_unchanged() passes
// after it was computed. A crash with a changed file ends the process with the same message, and exit code 1.
// Replacing a file by a rename is harmless, as the mapping keeps the old one.
class FileWatch {
 public:
  // Comes before the files are mapped. Paths that cannot be opened are left to their readers. There is one
  // watch at a time.
  explicit FileWatch(const std::vector<std::filesystem::path>& paths);
  FileWatch(const FileWatch&) = delete;
  FileWatch& operator=(const FileWatch&) = delete;

  void require_unchanged() const;

 private:
  class Stamps;
  std::shared_ptr<const Stamps> stamps_;
};

}  // namespace enc8::tools
