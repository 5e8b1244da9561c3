// Links, pipes, permissions and signals.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "io/child.h"
#include "io/mapped_file.h"
#include "io/posix/temporary_file.h"
#include "io/scratch.h"
#include "io/text_file.h"
#include "io/write_whole.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;
using testing::contents_of;
using testing::kRefused;
using testing::run_in_child;
using testing::Scratch;

TEST_CASE("A pipe gives text, but cannot be mapped") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], "a\nb\n", 4) == 4);
  close(ends[1]);
  const TextFile file("/dev/fd/" + std::to_string(ends[0]));
  close(ends[0]);
  CHECK(file.lines() == std::vector<std::string_view>{"a", "b"});

  const Scratch folder;
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  CHECK_REFUSED(MappedFile(folder / "fifo"), "fifo\" is a pipe");
}

TEST_CASE("A link to an input, or to itself, is refused as an output") {
  const Scratch folder;
  const fs::path input = folder.write("input", "old");
  fs::create_symlink("input", folder / "link");
  CHECK_REFUSED(write_whole(folder / "link", "new", {input}), "would overwrite the input");
  CHECK_REFUSED(write_whole(input, "new", {folder / "link"}), "would overwrite the input");
  CHECK(contents_of(input) == "old");

  fs::create_symlink("loop", folder / "loop");
  CHECK_REFUSED(OutputFile(folder / "loop", {}), "cannot write");
}

TEST_CASE("Links are written through, and permissions are kept") {
  const Scratch folder;
  fs::create_symlink("file", folder / "link");
  const mode_t previous = umask(027);
  write_whole(folder / "link", "first");
  umask(previous);
  CHECK(fs::status(folder / "file").permissions() == fs::perms{0640});

  fs::permissions(folder / "file", fs::perms{0604});
  write_whole(folder / "link", "second");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(contents_of(folder / "file") == "second");
  CHECK(fs::status(folder / "file").permissions() == fs::perms{0604});
}

TEST_CASE("A pipe and standard output are written directly") {
  const Scratch folder;
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  const int reader = open((folder / "fifo").c_str(), O_RDONLY | O_NONBLOCK);
  write_whole(folder / "fifo", "piped");
  std::string received(5, ' ');
  CHECK(read(reader, received.data(), received.size()) == 5);
  close(reader);
  CHECK(received == "piped");
  CHECK(fs::is_fifo(folder / "fifo"));

  const fs::path log = folder.write("log", "old ");
  CHECK(run_in_child([&] {
          dup2(open(log.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
          write_whole("/dev/stdout", "new");
        }) == 0);
  CHECK(contents_of(log) == "old new");
}

TEST_CASE("A write that runs out of room leaves the target as it was") {
  const size_t size = GENERATE(100, 100'000);  // fails in commit, and in write
  const Scratch folder;
  const fs::path target = folder.write("target", "old");
  const int status = run_in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{10, 10};
    setrlimit(RLIMIT_FSIZE, &limit);
    write_whole(target, std::string(size, 'x'));
  });
  CHECK(WEXITSTATUS(status) == kRefused);
  CHECK(contents_of(target) == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("A signal leaves the target as it was, and still ends the process") {
  const int number = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGPIPE);
  const Scratch folder;
  const fs::path target = folder.write("target", "old");
  const int status = run_in_child([&] {
    std::signal(number, SIG_DFL);  // in place of Catch2's handler
    OutputFile first(target, {});
    OutputFile second(folder / "other", {});
    const TemporaryFile named(folder.path(), TemporaryFile::Naming::kAlways);
    first.write("new");
    std::raise(number);
  });
  CHECK(WIFSIGNALED(status));
  CHECK(WTERMSIG(status) == number);
  CHECK(contents_of(target) == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("A temporary with a name is renamed, or removed") {
  const Scratch folder;
  {
    TemporaryFile kept(folder.path(), TemporaryFile::Naming::kAlways);
    const TemporaryFile dropped(folder.path(), TemporaryFile::Naming::kAlways);
    CHECK(folder.entries() == 2);
    REQUIRE(write(kept.descriptor(), "new", 3) == 3);
    CHECK(kept.rename_to(folder / "target"));
  }
  CHECK(contents_of(folder / "target") == "new");
  CHECK(folder.entries() == 1);
}

TEST_CASE("SIGKILL leaves no temporary") {
  const Scratch folder;
  const int unnamed = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (unnamed < 0) SKIP("this file system has no files without names");
  close(unnamed);
  const int status = run_in_child([&] {
    OutputFile file(folder / "target", {});
    file.write(std::string(100'000, 'x'));
    std::raise(SIGKILL);
  });
  CHECK(WTERMSIG(status) == SIGKILL);
  CHECK(folder.entries() == 0);
}

TEST_CASE("An ignored signal stays ignored") {
  const Scratch folder;
  CHECK(run_in_child([&] {
          std::signal(SIGHUP, SIG_IGN);
          OutputFile file(folder / "target", {});
          const TemporaryFile named(folder.path(), TemporaryFile::Naming::kAlways);
          file.write("new");
          std::raise(SIGHUP);
          file.commit();
        }) == 0);
  CHECK(contents_of(folder / "target") == "new");
}

}  // namespace
}  // namespace enc8::tools
