#pragma once

#include <cstddef>
#include <filesystem>

namespace enc8::tools {

// A new, hidden file that is removed by the destructor or by a signal that ends the process, unless it has
// been renamed. Signals that the process ignores or handles itself are left alone.
class TemporaryFile {
 public:
  static constexpr size_t kMaxOpen = 16;

  // On failure, descriptor() is negative and errno has the cause.
  explicit TemporaryFile(const std::filesystem::path& folder);
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  // Open for writing. The caller closes it.
  int descriptor() const { return descriptor_; }

  // Returns false, with errno set, on failure.
  bool rename_to(const std::filesystem::path& target);

 private:
  size_t slot_ = kMaxOpen;
  int descriptor_ = -1;
};

}  // namespace enc8::tools
