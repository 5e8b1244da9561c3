#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "cli/flags.h"
#include "enc8/detector.h"
#include "picture/picture.h"

namespace enc8::tools {

// The folder of `detect --draw`. The drawing of cat.png is cat.boxes.jpg. It replaces only an earlier drawing
// of the same file; if anything else has the name, it is cat-2.boxes.jpg, and so on.
class Drawings {
 public:
  // Makes the folder if need be.
  Drawings(const Path& folder, const std::vector<Path>& photos);

  // Draws on `picture`, and returns the file that it wrote.
  Path write(const Path& photo, Picture& picture, std::span<const Detection> objects, const Model& model);

 private:
  Path choose_name(const Path& photo, const std::string& mark);

  Path folder_;
  std::set<Path> photos_;                // canonical
  std::map<Path, size_t> names_passed_;  // for each stem, how many names this command has used or passed over
};

}  // namespace enc8::tools
