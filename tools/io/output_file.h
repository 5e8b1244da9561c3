#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace enc8::tools {

class TemporaryFile;

// What every file of one kind holds, and where.
struct FileKind {
  bool matches(std::string_view start) const {
    return start.size() >= offset && start.substr(offset).starts_with(signature);
  }
  bool matches_file(const std::filesystem::path& path) const;

  const char* name;  // with its article
  size_t offset;
  std::string_view signature;
};

// A file that is written whole or not at all. Until commit(), the bytes go to a TemporaryFile in the target's
// folder. A symbolic link is written through, and an existing target
// keeps its permissions. A device, a pipe or standard output cannot be replaced, so it is written directly.
class OutputFile {
 public:
  // Refuses a target that is one of `inputs`, under any name. Given a `kind`, it also refuses to replace a
  // file of another kind, unless that is empty.
  OutputFile(const std::filesystem::path& target, const std::vector<std::filesystem::path>& inputs,
             const std::optional<FileKind>& kind = {});

  bool is_standard_output() const { return standard_output_; }

  // Buffered, so small writes are cheap.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text);

  // Puts the file in place. Nothing may be written afterwards.
  void commit();

 private:
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  // Each system has its own of these three.
  static bool names_standard_output(const std::filesystem::path& target);
  void open();
  void put_in_place();  // what has been flushed

  [[noreturn]] void fail() const;

  std::filesystem::path target_;
  std::filesystem::path destination_;  // target_ with its links followed
  bool standard_output_ = false;
  std::shared_ptr<TemporaryFile> temporary_;  // unlike a unique_ptr, it can delete a type that it cannot see
  std::unique_ptr<std::FILE, Close> stream_;
};

}  // namespace enc8::tools
