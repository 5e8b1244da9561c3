#pragma once

#include <filesystem>

#include "io/windows/handle.h"

namespace enc8::tools {

// A new file that vanishes unless it is renamed. Until then it is marked for deletion, which the system
// carries out when its last handle closes, however the process ends.
class TemporaryFile {
 public:
  // It lies beside `target`, and has its permissions if that exists. On failure, handle() is null and
  // last_error() has the cause.
  explicit TemporaryFile(const std::filesystem::path& target);

  // Open for writing, until this object goes.
  HANDLE handle() const { return file_.get(); }

  // `target` is absolute. Returns false on failure.
  bool rename_to(const std::filesystem::path& target);

 private:
  bool mark_for_deletion(bool marked);

  Handle file_;
};

}  // namespace enc8::tools
