#include "io/posix/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <string>

#include "io/temporary_name.h"

namespace enc8::tools {
namespace {

// Static storage, because a handler may run on any thread at any moment, and must never see freed memory.
struct Slot {
  std::atomic<bool> taken;
  std::atomic<bool> armed;  // `path` is complete, and is to be removed
  std::array<char, PATH_MAX> path;
};
std::array<Slot, TemporaryFile::kMaxNamed> slots;

void remove_all_and_die(int number) {
  TemporaryFile::remove_all();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void install_handlers() {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;  // ours already, or ignored as under nohup
    action.sa_handler = remove_all_and_die;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

// Linux gives a file without a name one through this link.
std::string link_to(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

// Negative where it cannot be done.
int open_unnamed([[maybe_unused]] const std::filesystem::path& folder) {
#ifdef O_TMPFILE
  const int descriptor = open((folder / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(link_to(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
#endif
  return -1;
}

bool give_name(int descriptor, const char* name) {
  return linkat(AT_FDCWD, link_to(descriptor).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

TemporaryFile::TemporaryFile(const std::filesystem::path& folder, Naming naming) {
  if (naming == Naming::kOnlyIfNeeded) descriptor_ = open_unnamed(folder);
  if (descriptor_ >= 0) return;
  // Unlike mkstemp, this knows the name before the file exists, which leaves a signal no gap, and it obeys
  // the umask.
  const char* name = choose_name(folder);
  if (!name) return;
  descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  slots[slot_].armed = descriptor_ >= 0;
}

TemporaryFile::~TemporaryFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (slot_ == kMaxNamed) return;
  Slot& slot = slots[slot_];
  if (slot.armed) unlink(slot.path.data());
  slot.armed = false;
  slot.taken = false;
}

bool TemporaryFile::rename_to(const std::filesystem::path& target) {
  if (slot_ == kMaxNamed) {
    if (give_name(descriptor_, target.c_str())) return true;
    // Only a rename can replace a file, and it takes a name to start from.
    const char* name = choose_name(target.parent_path());
    if (!name || !give_name(descriptor_, name)) return false;
  }
  if (std::rename(slots[slot_].path.data(), target.c_str()) != 0) return false;
  slots[slot_].armed = false;
  return true;
}

void TemporaryFile::remove_all() {
  for (const Slot& slot : slots) {
    if (slot.armed) unlink(slot.path.data());
  }
}

// From here on, a signal removes the file of this name. Returns null, with errno set, on failure.
const char* TemporaryFile::choose_name(const std::filesystem::path& folder) {
  install_handlers();

  const std::string path = folder / temporary_name();
  if (path.size() >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return nullptr;
  }
  for (slot_ = 0; slot_ < kMaxNamed && slots[slot_].taken.exchange(true);) ++slot_;
  if (slot_ == kMaxNamed) {
    errno = EMFILE;
    return nullptr;
  }

  Slot& slot = slots[slot_];
  slot.path[path.copy(slot.path.data(), path.size())] = '\0';
  slot.armed = true;
  return slot.path.data();
}

}  // namespace enc8::tools
