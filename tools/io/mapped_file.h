#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

namespace enc8::tools {

// A regular file, mapped read-only. The bytes start on a page boundary and stay in place across a move. On
// Windows, nobody can write to the file meanwhile.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  std::span<const std::byte> bytes() const { return {start_.get(), start_ ? size_ : 0}; }

  // Maps every page now. For a file that is about to be read whole, that is quicker than a fault for each
  // few.
  void populate() const;

  // Takes the pages around `part` of bytes() out of the process's memory. They can still be read.
  void release(std::span<const std::byte> part) const;

 private:
  void map(const std::filesystem::path& path);  // each system has its own

  std::shared_ptr<std::byte> start_;  // null if the file is empty
  size_t size_ = 0;
};

}  // namespace enc8::tools
