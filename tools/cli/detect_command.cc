// detect

#include <cmath>
#include <iomanip>
#include <optional>

#include "cli/commands.h"
#include "cli/drawings.h"
#include "cli/json_list.h"
#include "cli/progress.h"
#include "engine/engine.h"
#include "picture/picture.h"

namespace enc8::tools {
namespace {

using Json = nlohmann::ordered_json;

// What became of one photo.
struct Outcome {
  std::optional<std::span<const Detection>> objects;
  Path drawing;
  std::string error;  // a photo whose drawing fails still has its objects
};

Outcome process(const Path& photo, DetectorEngine& engine, float threshold, std::optional<Drawings>& drawings,
                const Console& console) {
  Outcome outcome;
  try {
    Picture picture = read_picture(photo);
    outcome.objects =
        require_of(photo, engine.session_for(photo, picture.image()).detect(picture.image(), threshold));
    console.require_unchanged_inputs();
    if (drawings) outcome.drawing = drawings->write(photo, picture, *outcome.objects, engine.model());
  } catch (const Error& error) {
    outcome.error = error.what();
  } catch (const std::bad_alloc&) {
    outcome.error = quote(photo.string()) + ": out of memory";
  }
  return outcome;
}

// To a hundredth of a pixel, without a float's stray digits.
double tidy(float pixels) { return std::round(100.0 * pixels) / 100; }

Json as_json(const Path& photo, std::span<const Detection> objects, const Path& drawing, const Model& model) {
  Json entry = {{"file", photo.string()}, {"objects", Json::array()}};
  for (const auto& [label, score, box] : objects) {
    entry["objects"].push_back({{"label", model.label(label)},
                                {"class", label},
                                {"score", score},
                                {"box", {tidy(box.x0), tidy(box.y0), tidy(box.x1), tidy(box.y1)}}});
  }
  if (!drawing.empty()) entry["drawing"] = drawing.string();
  return entry;
}

std::string as_lines(const Path& photo, std::span<const Detection> objects, const Model& model) {
  std::ostringstream lines;
  lines << std::fixed;
  for (const auto& [label, score, box] : objects) {
    lines << printable(model.label(label)) << '\t' << std::setprecision(3) << score << std::setprecision(1);
    for (const float edge : {box.x0, box.y0, box.x1, box.y1}) lines << '\t' << edge;
    lines << '\t' << printable(photo.string()) << '\n';
  }
  return lines.str();
}

}  // namespace

void detect_command(const Flags& flags, const Console& console) {
  DetectorEngine engine(flags.engine);
  std::optional<Drawings> drawings;
  if (!flags.drawings.empty()) drawings.emplace(flags.drawings, flags.images);

  JsonList list;
  Progress progress(flags.images.size());
  size_t done = 0, failures = 0;
  for (const Path& photo : flags.images) {
    progress.reach(done++);
    const auto [objects, drawing, error] = process(photo, engine, flags.threshold, drawings, console);
    progress.hide();
    if (objects && flags.json) {
      console.print(list.entry(as_json(photo, *objects, drawing, engine.model())));
    } else if (objects) {
      console.print(as_lines(photo, *objects, engine.model()));
      if (objects->empty())
        console.warn("nothing in " + quote(photo.string()) + " scores above the threshold");
      if (!drawing.empty()) console.warn("drew " + quote(drawing.string()));
    }
    if (!error.empty()) {
      console.warn(error);
      ++failures;
    }
  }
  if (flags.json) console.print(list.ending());
  if (failures > 0) throw Error(failures, " of ", flags.images.size(), " images failed");
}

}  // namespace enc8::tools
