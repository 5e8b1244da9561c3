#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "io/bytes.h"
#include "io/child.h"
#include "io/mapped_file.h"
#include "io/output_file.h"
#include "io/scratch.h"
#include "io/temporary_file.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;
using testing::contents_of;
using testing::kRefused;
using testing::run_in_child;
using testing::Scratch;

void write_whole(const fs::path& target, std::string_view text, const std::vector<fs::path>& inputs = {}) {
  OutputFile file(target, inputs);
  file.write(text);
  file.commit();
}

TEST_CASE("A mapped file gives its bytes, after a move and a release too") {
  const Scratch folder;
  CHECK(MappedFile(folder.write("empty", "")).bytes().empty());

  MappedFile first(folder.write("file", "contents"));
  const MappedFile second = std::move(first);
  second.release(second.bytes().subspan(2, 3));
  CHECK(as_text(second.bytes()) == "contents");
}

TEST_CASE("What cannot be mapped is named") {
  const Scratch folder;
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  CHECK_REFUSED(MappedFile(folder / "fifo"), "fifo\" is a pipe");
  CHECK_REFUSED(MappedFile(folder.path()), "is a folder");
  CHECK_REFUSED(MappedFile(folder / "absent"), "absent\": No such file");
}

TEST_CASE("Outputs appear on commit, and only then") {
  const Scratch folder;
  folder.write("kept", "old");
  folder.write("replaced", "old");
  {
    OutputFile kept(folder / "kept", {});
    OutputFile replaced(folder / "replaced", {});
    OutputFile abandoned(folder / "abandoned", {});
    for (OutputFile* file : {&kept, &replaced, &abandoned}) file->write("new");
    CHECK(contents_of(folder / "replaced") == "old");
    replaced.commit();
  }
  CHECK(contents_of(folder / "kept") == "old");
  CHECK(contents_of(folder / "replaced") == "new");
  CHECK(folder.entries() == 2);
}

TEST_CASE("An input is never overwritten, under any name") {
  const Scratch folder;
  const fs::path input = folder.write("input", "old");
  fs::create_symlink("input", folder / "soft");
  fs::create_hard_link(input, folder / "hard");
  for (const char* name : {"input", "./input", "soft", "hard"}) {
    CHECK_REFUSED(write_whole(folder / name, "new", {folder / "absent", input}), "would overwrite the input");
    CHECK_REFUSED(write_whole(input, "new", {folder / name}), "would overwrite the input");
  }
  CHECK(contents_of(input) == "old");
}

TEST_CASE("A file of another kind is not replaced, unless it is empty") {
  const Scratch folder;
  constexpr FileKind kKind = {"a note", 2, "note"};
  for (const char* contents : {"a poem", "note", "a not", "\n"}) {
    CHECK_REFUSED(OutputFile(folder.write("file", contents), {}, kKind), "file\" exists and is not a note");
    CHECK(contents_of(folder / "file") == contents);
  }
  for (const char* contents : {"", "a note", "a note to keep"}) {
    OutputFile(folder.write("file", contents), {}, kKind).commit();
    CHECK(contents_of(folder / "file").empty());
  }
  CHECK(folder.entries() == 1);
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

TEST_CASE("A target that cannot be written is refused at once") {
  const Scratch folder;
  fs::create_symlink("loop", folder / "loop");
  CHECK_REFUSED(OutputFile(folder / "loop", {}), "cannot write");
  CHECK_REFUSED(OutputFile(folder.path(), {}), "Is a directory");
  CHECK_REFUSED(OutputFile(folder / "absent/file", {}), "absent/file\": No such file");
  CHECK_REFUSED(OutputFile("", {}), "cannot write");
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
