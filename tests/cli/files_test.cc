// The user's files: outputs that must not replace them, and inputs that change during a command.

#include <fcntl.h>
#include <sys/stat.h>

#include <iostream>
#include <thread>

#include "cli/file_watch.h"
#include "cli/program.h"
#include "io/child.h"

namespace enc8::testing {
namespace {

TEST_CASE_METHOD(Program, "convert will not overwrite any file that it reads") {
  std::filesystem::copy(fixture_folder("sentence"), folder.path(), std::filesystem::copy_options::recursive);
  for (const char* name :
       {"model.safetensors", "config.json", "vocab.txt", "modules.json", "1_Pooling/config.json"}) {
    fail({"convert", folder.path(), "-o", folder / name}, 1, name);
    CHECK(contents_of(folder / name) == contents_of(fixture_folder("sentence") / name));
  }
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

TEST_CASE_METHOD(Detr, "An output replaces a file of its own kind or an empty one, and no other") {
  const std::string header = folder / "detr.h", texts = folder.write("texts.txt", kTexts);
  const Words convert_to = {"convert", fixture_folder("detr")};
  succeed(convert_to + Words{"--header", header});
  const std::pair<Words, std::string> commands[] = {
      {convert_to + Words{"-o"}, model},
      {convert_to + Words{"--header"}, header},
      {with({"run", "--pos", pos, "-o"}), padding},
      {{"embed", convert("sentence"), "--text-file", texts, "-o"}, padding}};
  const std::string source = folder.write("mine.h", "#pragma once\n");

  for (const auto& [command, own_kind] : commands) {
    for (const std::string& existing : {model, header, padding, source}) {
      const std::string contents = contents_of(existing), target = folder.write("target", contents);
      if (existing == own_kind) {
        succeed(command + Words{target});
      } else {
        fail(command + Words{target}, 1, "target\" exists and is not");
        CHECK(contents_of(target) == contents);
      }
    }
    succeed(command + Words{folder.write("target", "")});
  }
}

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

}  // namespace
}  // namespace enc8::testing
