#pragma once

#include <cstddef>
#include <filesystem>

namespace enc8::tools {

// A new file that vanishes unless it is renamed. It has no name until then, so not even SIGKILL or a crash
// leaves it behind. Where the system or the file system cannot do that, it has a hidden name, which the
// destructor or a signal that ends the process removes. Signals that the process ignores or handles itself
// are left alone.
class TemporaryFile {
 public:
  static constexpr size_t kMaxNamed = 16;
  enum class Naming { kOnlyIfNeeded, kAlways };

  // On failure, descriptor() is negative and errno has the cause.
  explicit TemporaryFile(const std::filesystem::path& folder, Naming naming = Naming::kOnlyIfNeeded);
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  // Open for writing, until this object goes.
  int descriptor() const { return descriptor_; }

  // `target` is in the same folder. Returns false, with errno set, on failure.
  bool rename_to(const std::filesystem::path& target);

  // For a signal handler that is about to end the process.
  static void remove_all();

 private:
  const char* choose_name(const std::filesystem::path& folder);

  size_t slot_ = kMaxNamed;
  int descriptor_ = -1;
};

}  // namespace enc8::tools
