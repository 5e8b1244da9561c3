#include "io/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <random>
#include <string>

namespace enc8::tools {
namespace {

// Static storage, because a handler may run on any thread at any moment, and must never see freed memory.
struct Slot {
  std::atomic<bool> taken;
  std::atomic<bool> armed;  // `path` is complete, and is to be removed
  std::array<char, PATH_MAX> path;
};
std::array<Slot, TemporaryFile::kMaxOpen> slots;

void remove_all_and_die(int number) {
  for (const Slot& slot : slots) {
    if (slot.armed) unlink(slot.path.data());
  }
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

std::string random_name() {
  std::random_device random;
  return ".enc8-" + std::to_string(std::uniform_int_distribution<unsigned long long>()(random)) + ".tmp";
}

}  // namespace

TemporaryFile::TemporaryFile(const std::filesystem::path& folder) {
  install_handlers();

  const std::string path = folder / random_name();
  if (path.size() >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return;
  }
  for (slot_ = 0; slot_ < kMaxOpen && slots[slot_].taken.exchange(true);) ++slot_;
  if (slot_ == kMaxOpen) {
    errno = EMFILE;
    return;
  }

  // Unlike mkstemp, this knows the name before the file exists, which leaves a signal no gap, and it obeys
  // the umask.
  Slot& slot = slots[slot_];
  slot.path[path.copy(slot.path.data(), path.size())] = '\0';
  slot.armed = true;
  descriptor_ = open(slot.path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  slot.armed = descriptor_ >= 0;
}

TemporaryFile::~TemporaryFile() {
  if (slot_ == kMaxOpen) return;
  Slot& slot = slots[slot_];
  if (slot.armed) unlink(slot.path.data());
  slot.armed = false;
  slot.taken = false;
}

bool TemporaryFile::rename_to(const std::filesystem::path& target) {
  if (std::rename(slots[slot_].path.data(), target.c_str()) != 0) return false;
  slots[slot_].armed = false;
  return true;
}

}  // namespace enc8::tools
