// Standard streams, cores, and inputs that change during a command.

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <thread>

#include "cli/file_watch.h"
#include "cli/program.h"
#include "io/child.h"

namespace enc8::testing {
namespace {

// A command whose texts come through a pipe, which holds it up once it has opened its model.
struct Interrupted : Program {
  // Returns the exit code. The command has a process of its own, since a crash makes it exit.
  int embed_while(const std::function<void()>& interruption) {
    const std::string pipe = folder / "pipe";
    REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
    const int status = run_in_child([&] {
      dup2(creat((folder / "errors").c_str(), 0600), STDERR_FILENO);
      std::thread([&] {
        std::ofstream texts(pipe);
        interruption();
        texts << kTexts;
      }).detach();
      const int code = call({"embed", model, "--text-file", pipe, "-o", output});
      std::cerr << errors;
      _exit(code);
    });
    errors = contents_of(folder / "errors");
    REQUIRE(WIFEXITED(status));
    return WEXITSTATUS(status);
  }

  std::string model = convert("sentence");
};

TEST_CASE_METHOD(Interrupted, "A model that is written to during a command is an error") {
  const size_t size = contents_of(model).size();
  const std::string other(GENERATE_COPY(size_t{0}, size / 2, size), GENERATE('\0', '\x7f'));
  // An old stamp, as the clock of a file system may not have ticked since the conversion.
  std::filesystem::last_write_time(model, std::filesystem::last_write_time(model) - std::chrono::hours(1));
  CHECK(embed_while([&] { folder.write("sentence.enc8", other); }) == 1);
  CHECK_THAT(errors, ContainsSubstring("sentence.enc8\" changed while it was in use"));
  CHECK(folder.entries() == 3);  // the model, the pipe and the errors
}

TEST_CASE_METHOD(Interrupted, "A model that is replaced by a rename still gives its own rows") {
  const std::string other = convert("bert");
  CHECK(embed_while([&] { std::filesystem::rename(other, model); }) == 0);
  check_close(result(), fixture_cases("sentence")["plain"]["head"], 32);
}

TEST_CASE("A change that crashes nothing is noticed, and a crash with no change stays a crash") {
  const Scratch folder;
  const std::filesystem::path path = folder.write("file", "old");
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
  const int status = run_in_child([&] {
    std::signal(SIGABRT, [](int) { _exit(77); });
    const tools::FileWatch watch({path});
    std::raise(SIGABRT);
  });
  CHECK(WEXITSTATUS(status) == 77);

  const tools::FileWatch watch({path, folder / "absent"});
  CHECK_NOTHROW(watch.require_unchanged());
  folder.write("file", "new");
  CHECK_REFUSED(watch.require_unchanged(), "file\" changed");
}

TEST_CASE_METHOD(Detr, "A run has no more threads than the cores that it may use") {
  cpu_set_t all, one;
  REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0);
  const Words bench = with({"bench", "--pos", pos, "--runs", "1", "--threads", "256"});
  CHECK(json_from(bench)["threads"] <= CPU_COUNT(&all));

  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(json_from(bench)["threads"] == 1);
  CHECK(json_from({"inspect", model, "--threads", "8"})["threads"] == 8);  // it sizes for another machine
  REQUIRE(sched_setaffinity(0, sizeof all, &all) == 0);
}

TEST_CASE_METHOD(Program, "A model that goes to standard output is not followed by the report") {
  const std::string expected = contents_of(convert("detr"));
  std::cout.flush();
  const int saved = dup(STDOUT_FILENO), file = creat(output.c_str(), 0600);
  dup2(file, STDOUT_FILENO);
  const int code = call({"convert", fixture_folder("detr"), "-o", "/dev/stdout"});
  dup2(saved, STDOUT_FILENO);
  close(saved);
  close(file);
  CHECK(code == 0);
  CHECK(out.empty());
  CHECK(contents_of(output) == expected);
}

TEST_CASE_METHOD(Program, "- is standard input") {
  const std::string model = convert("bert");
  const int saved = dup(STDIN_FILENO), file = open(folder.write("texts.txt", "cat\ndog\n").c_str(), O_RDONLY);
  dup2(file, STDIN_FILENO);
  CHECK(succeed({"tokenize", model, "--text-file", "-"}) == "2 7 3\n2 8 3\n");
  fail({"tokenize", model, "--text-file", "-", "--pair-file", "-"}, 1, "only one");
  dup2(saved, STDIN_FILENO);
  std::clearerr(stdin);
  close(saved);
  close(file);
}

}  // namespace
}  // namespace enc8::testing
