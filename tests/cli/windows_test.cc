// enc8.exe itself: its arguments, its standard streams, and a model that is in use.

#include "cli/program.h"
#include "io/windows_process.h"

namespace enc8::testing {
namespace {

struct Executable : Program {
  Process start(const Words& words) const {
    return {folder.path(), Words{this_program().replace_filename("enc8.exe").string()} + words};
  }
};

TEST_CASE_METHOD(Executable, "Arguments and messages keep every character") {
  std::filesystem::copy(fixture_folder("sentence"), folder / "モデル ж",
                        std::filesystem::copy_options::recursive);
  CHECK(start({"convert", "モデル ж", "-o", "🐈.enc8"}).wait() == 0);
  CHECK(contents_of(folder / "🐈.enc8") == contents_of(convert("sentence")));

  CHECK(start({"inspect", folder / "猫.enc8"}).wait() == 1);
  CHECK_THAT(contents_of(folder / "errors"), ContainsSubstring(folder / "猫.enc8"));
}

TEST_CASE_METHOD(Executable, "The standard streams are binary") {
  CHECK(start({"convert", fixture_folder("bert"), "-o", "/dev/stdout"}).wait() == 0);
  const std::string model = convert("bert");
  CHECK(contents_of(folder / "out") == contents_of(model));

  Process tokenize = start({"tokenize", model, "--text-file", "-"});
  tokenize.send("cat\x1a\r\ndog\n");
  CHECK(tokenize.wait() == 0);
  CHECK(contents_of(folder / "out") == "2 7 3\n2 8 3\n");
}

TEST_CASE_METHOD(Executable, "A model cannot be written to during a command, which gives its own rows") {
  const std::string model = convert("sentence"), other = convert("bert");
  Process embed = start({"embed", model, "--text-file", "-", "-o", output});
  embed.send(kTexts);
  CHECK_FALSE(CopyFileW(tools::to_utf16(other).c_str(), tools::to_utf16(model).c_str(), FALSE));
  fail({"convert", fixture_folder("bert"), "-o", model}, 1, "another program is using it");
  CHECK(embed.wait() == 0);
  check_close(result(), fixture_cases("sentence")["plain"]["head"], 32);
}

}  // namespace
}  // namespace enc8::testing
