// Outputs that must not replace the user's files.

#include "cli/program.h"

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

}  // namespace
}  // namespace enc8::testing
