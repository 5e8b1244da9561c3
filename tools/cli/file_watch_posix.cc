#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <string>
#include <string_view>

#include "cli/file_watch.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/posix/temporary_file.h"

namespace enc8::tools {
namespace {

constexpr std::array kCrashes = {SIGBUS, SIGSEGV, SIGABRT, SIGFPE, SIGILL};

bool same_time(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

// `cp -p` sets the time of modification back, but not the time of change. That also moves when the file loses
// a link, as it does when another is renamed over it.
bool same_contents(const struct stat& before, const struct stat& now) {
  return before.st_size == now.st_size && same_time(before.st_mtim, now.st_mtim) &&
         (same_time(before.st_ctim, now.st_ctim) || before.st_nlink != now.st_nlink);
}

// Safe in a signal handler. If several threads crash, only the first speaks.
[[noreturn]] void refuse_and_exit(std::string_view complaint) {
  static std::atomic_flag exiting;
  while (exiting.test_and_set()) pause();
  TemporaryFile::remove_all();
  for (const std::string_view part : {std::string_view("enc8: "), complaint, std::string_view("\n")}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  _exit(1);
}

}  // namespace

// How the files were at the start. While it lives, it handles crashes.
class FileWatch::Stamps {
 public:
  struct File {
    int descriptor;
    struct stat status;
    std::string complaint;  // made in advance, since a signal handler cannot allocate
  };

  explicit Stamps(const std::vector<std::filesystem::path>& paths);
  ~Stamps();

  const File* changed_file() const;

 private:
  static void on_crash(int number, siginfo_t* cause, void* context);

  static inline std::atomic<const Stamps*> active;

  std::vector<File> files_;
  std::array<struct sigaction, kCrashes.size()> previous_actions_{};
};

FileWatch::Stamps::Stamps(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    // Opening a named pipe would disturb its writer.
    if (std::error_code unknown; !is_regular_file(path, unknown)) continue;
    File file = {.descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (fstat(file.descriptor, &file.status) != 0) continue;
    file.complaint = quote(path.string()) + " changed while it was in use; run the command again";
    files_.push_back(std::move(file));
  }

  active = this;
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t i = 0; i < kCrashes.size(); ++i) sigaction(kCrashes[i], &action, &previous_actions_[i]);
}

FileWatch::Stamps::~Stamps() {
  for (size_t i = 0; i < kCrashes.size(); ++i) sigaction(kCrashes[i], &previous_actions_[i], nullptr);
  active = nullptr;
  for (const File& file : files_) close(file.descriptor);
}

const FileWatch::Stamps::File* FileWatch::Stamps::changed_file() const {
  for (const File& file : files_) {
    struct stat now {};
    if (fstat(file.descriptor, &now) != 0 || !same_contents(file.status, now)) return &file;
  }
  return nullptr;
}

void FileWatch::Stamps::on_crash(int number, siginfo_t* cause, void*) {
  const Stamps& watch = *active;
  if (const File* file = watch.changed_file()) refuse_and_exit(file->complaint);
  // A page that the system cannot supply, such as one past the new end of a checkpoint or an image.
  if (number == SIGBUS && cause->si_code == BUS_ADRERR) {
    refuse_and_exit("a file was cut short, or its disk failed, while it was being read");
  }

  // Any other crash is a bug, and takes its usual course: a fault recurs when the handler returns.
  sigaction(number, &watch.previous_actions_[std::ranges::find(kCrashes, number) - kCrashes.begin()],
            nullptr);
  if (const bool sent = cause->si_code <= 0; sent) std::raise(number);
}

FileWatch::FileWatch(const std::vector<std::filesystem::path>& paths)
    : stamps_(std::make_shared<Stamps>(paths)) {}

void FileWatch::require_unchanged() const {
  if (const Stamps::File* file = stamps_->changed_file()) throw Error(file->complaint);
}

}  // namespace enc8::tools
