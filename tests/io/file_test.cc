#include <utility>

#include "io/bytes.h"
#include "io/mapped_file.h"
#include "io/output_file.h"
#include "io/scratch.h"
#include "io/write_whole.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;
using testing::contents_of;
using testing::Scratch;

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
  fs::create_hard_link(input, folder / "hard");
  for (const char* name : {"input", "./input", "hard"}) {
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

TEST_CASE("A target that cannot be written is refused at once") {
  const Scratch folder;
  CHECK_REFUSED(OutputFile(folder.path(), {}), "Is a directory");
  CHECK_REFUSED(OutputFile(folder / "absent/file", {}), "absent/file\": No such file");
  CHECK_REFUSED(OutputFile("", {}), "cannot write");
}

}  // namespace
}  // namespace enc8::tools
