#include "cli/drawings.h"

#include <cerrno>
#include <cmath>
#include <cstring>

#include "io/error.h"
#include "io/output_file.h"
#include "io/system.h"
#include "picture/draw.h"
#include "picture/font.h"
#include "picture/jpeg_writer.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;

// Empty for a file that cannot be found.
Path true_path(const Path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

// Tells which photo a drawing is of, without giving its path away to those who get the drawing.
std::string mark_of(const Path& photo) {
  return "Boxes drawn by enc8 on photo " +
         std::to_string(std::hash<std::string>()(true_path(photo).string())) + ".";
}

std::string caption(const Detection& object, const Model& model) {
  constexpr size_t kLongestName = 40;
  std::string name(model.label(object.label));
  if (name.empty() || !font_has(name)) name = "class " + std::to_string(object.label);
  if (name.size() > kLongestName) name = name.substr(0, kLongestName - 3) + "...";
  return name + " " + std::to_string(std::lround(100 * object.score)) + "%";
}

}  // namespace

Drawings::Drawings(const Path& folder, const std::vector<Path>& photos) : folder_(folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("cannot make the folder ", folder, ": ", error.message());
  if (!can_write_in(folder)) throw Error("cannot write in ", folder, ": ", std::strerror(errno));
  for (const Path& photo : photos) photos_.insert(true_path(photo));
}

Path Drawings::choose_name(const Path& photo, const std::string& mark) {
  const FileKind same_photo = {"a drawing of this photo", kJpegCommentOffset, mark};
  while (true) {
    const size_t number = ++names_passed_[photo.stem()];
    Path name = folder_ / photo.stem();
    name += (number > 1 ? "-" + std::to_string(number) : "") + ".boxes.jpg";
    std::error_code left_for_the_writer;
    const fs::file_status status = fs::symlink_status(name, left_for_the_writer);
    if (!exists(status)) return name;
    if (is_regular_file(status) && same_photo.matches_file(name) && !photos_.contains(true_path(name)))
      return name;
  }
}

Path Drawings::write(const Path& photo, Picture& picture, std::span<const Detection> objects,
                     const Model& model) {
  std::vector<Annotation> annotations;
  for (const Detection& object : objects)
    annotations.push_back({object.box, caption(object, model), object.label});
  annotate(picture, annotations);

  const std::string mark = mark_of(photo);
  Path name = choose_name(photo, mark);
  OutputFile file(name, {});
  file.write(encode_jpeg(picture, mark));
  file.commit();
  return name;
}

}  // namespace enc8::tools
