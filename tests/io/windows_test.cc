// Sharing, devices, the console, and a process that is killed.

#include <sstream>

#include "io/bytes.h"
#include "io/mapped_file.h"
#include "io/scratch.h"
#include "io/system.h"
#include "io/text_file.h"
#include "io/windows/console.h"
#include "io/windows_process.h"
#include "io/write_whole.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;
using testing::contents_of;
using testing::Scratch;

TEST_CASE("A name is UTF-8 here, and the same characters to Windows") {
  const Scratch folder;
  write_whole(folder / "ж猫🐈", "text");
  CHECK(open_existing(folder.path().native() + L"\\\u0436\u732b\U0001f408", GENERIC_READ, 0) != nullptr);
  CHECK(TextFile(folder / "ж猫🐈").lines().at(0) == "text");
  CHECK_REFUSED(MappedFile(folder / "猫"), (folder / "猫").string());  // with single backslashes
}

TEST_CASE("A mapped file cannot be written, and one that is being written cannot be mapped") {
  const Scratch folder;
  const fs::path path = folder.write("file", "old");
  {
    const MappedFile mapped(path);
    CHECK_FALSE(std::ofstream(path, std::ios::app).is_open());
    CHECK_REFUSED(OutputFile(path, {}), "another program is using it");
    CHECK(as_text(mapped.bytes()) == "old");
  }
  const std::ofstream writer(path, std::ios::app);
  CHECK_REFUSED(MappedFile(path), "another program is using it");
}

TEST_CASE("A target that is taken before the commit stays as it was, and no temporary is left") {
  const Scratch folder;
  const fs::path target = folder.write("target", "old");
  {
    OutputFile file(target, {});
    file.write("new");
    const Handle reader = open_existing(target, GENERIC_READ, FILE_SHARE_READ);
    CHECK_REFUSED(file.commit(), "cannot write");
  }
  CHECK(contents_of(target) == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("A device is written directly, and a probe of a folder leaves nothing") {
  CHECK_NOTHROW(write_whole("NUL", "dropped"));
  const Scratch folder;
  CHECK(can_write_in(folder.path()));
  CHECK_FALSE(can_write_in(folder / "absent"));
  CHECK(folder.entries() == 0);
}

constexpr DWORD kKilled = 77;

TEST_CASE("Dies while it writes", "[.child]") {
  OutputFile file("target", {});
  file.write(std::string(100'000, 'x'));
  TerminateProcess(GetCurrentProcess(), kKilled);
}

TEST_CASE("A process that is killed leaves no temporary") {
  const Scratch folder;
  const fs::path target = folder.write("target", "old");
  CHECK(testing::Process(folder.path(), {testing::this_program().string(), "Dies while it writes"}).wait() ==
        kKilled);
  CHECK(contents_of(target) == "old");
  CHECK(folder.entries() == 3);  // with the child's two streams
}

TEST_CASE("Uses a console of its own", "[.child]") {
  std::FILE* screen = std::fopen("CONOUT$", "w+b");
  std::ostringstream stream;
  {
    const ConsoleOutput console(stream, screen);
    for (const char byte : std::string("é ж\n")) stream << byte << std::flush;
  }
  std::wstring shown(3, L'\0');
  DWORD count = 0;
  REQUIRE(ReadConsoleOutputCharacterW(handle_of(screen), shown.data(), 3, {0, 0}, &count));
  CHECK(to_utf8(shown) == "é ж");

  std::FILE* keyboard = std::fopen("CONIN$", "r+b");
  for (const wchar_t key : std::wstring(L"\u0436\u732b\r\x1a\r")) {
    INPUT_RECORD press = {KEY_EVENT};
    press.Event.KeyEvent = {TRUE, 1, static_cast<WORD>(key == '\r' ? VK_RETURN : 0), 0, {key}, 0};
    REQUIRE(WriteConsoleInputW(handle_of(keyboard), &press, 1, &count));
  }
  CHECK(TextFile(keyboard, "the keyboard").lines().at(0) == "ж猫");
}

TEST_CASE("A console shows UTF-8, and gives it") {
  const Scratch folder;
  const DWORD code = testing::Process(folder.path(), {testing::this_program().string(),
                                                      "Uses a console of its own", "--out", "report"})
                         .wait();
  INFO(contents_of(folder / "report"));
  CHECK(code == 0);
}

}  // namespace
}  // namespace enc8::tools
