#pragma once

#include <sys/stat.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <string>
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
  ~FileWatch();
  FileWatch(const FileWatch&) = delete;
  FileWatch& operator=(const FileWatch&) = delete;

  void require_unchanged() const;

 private:
  static constexpr std::array kCrashes = {SIGBUS, SIGSEGV, SIGABRT, SIGFPE, SIGILL};

  struct File {
    int descriptor;
    struct stat status;
    std::string complaint;  // made in advance, since a signal handler cannot allocate
  };

  static void on_crash(int number, siginfo_t* cause, void* context);
  const File* changed_file() const;

  std::vector<File> files_;
  std::array<struct sigaction, kCrashes.size()> previous_actions_{};
};

}  // namespace enc8::tools
