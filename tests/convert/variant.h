#pragma once

#include <regex>

#include "io/json.h"
#include "io/scratch.h"
#include "support/models.h"

namespace enc8::testing {

using nlohmann::json;

inline bool same_file(const Converted& a, const Converted& b) {
  return std::ranges::equal(a.file.bytes(), b.file.bytes());
}

inline std::string setting(const tools::FloatModel& model, const std::string& name) {
  std::string lines;
  for (const tools::Setting& each : model.settings) {
    if (each.name == name) lines += (lines.empty() ? "" : "; ") + each.value + " from " + each.origin;
  }
  return lines;
}

// A copy of a fixture, to be changed.
struct Variant {
  explicit Variant(const std::string& name) : Variant(fixture_folder(name), fixture_flags(name)) {}

  // Of a checkpoint's folder or file, without its `args`.
  Variant(const std::filesystem::path& checkpoint, tools::ImportFlags given)
      : arrays(read_arrays(checkpoint)), flags(std::move(given)) {
    std::filesystem::copy(is_directory(checkpoint) ? checkpoint : checkpoint.parent_path(), folder.path(),
                          std::filesystem::copy_options::recursive);
  }

  Variant& rename(const char* pattern, const char* replacement) {
    Arrays renamed;
    const std::regex regex(pattern);
    for (const auto& [name, array] : arrays)
      renamed[std::regex_replace(name, regex, replacement, std::regex_constants::format_first_only)] = array;
    CHECK(!std::ranges::equal(renamed, arrays,
                              [](const auto& a, const auto& b) { return a.first == b.first; }));
    arrays = renamed;
    return *this;
  }

  Variant& put(const std::string& name, const std::vector<size_t>& shape, float value = 1) {
    arrays[name] = {shape, std::vector(Shape(std::span(shape)).count(), value)};
    return *this;
  }

  Variant& drop(const std::string& name) {
    CHECK(arrays.erase(name) == 1);
    return *this;
  }

  Variant& set(const std::string& key, const json& value, const std::string& file = "config.json") {
    json settings = exists(folder / file) ? tools::read_json(folder / file) : json::object();
    settings[json::json_pointer("/" + key)] = value;
    folder.write(file, settings.dump());
    return *this;
  }

  Variant& without(const std::string& file) {
    CHECK(std::filesystem::remove(folder / file));
    return *this;
  }

  // Makes its folder too.
  Variant& write(const std::string& file, const json& contents) {
    create_directories((folder / file).parent_path());
    folder.write(file, contents.dump());
    return *this;
  }

  tools::FloatModel imported() const {
    // An earlier result may still map it, and then Windows keeps the name of a file that is removed.
    if (exists(folder / "model.safetensors"))
      std::filesystem::rename(folder / "model.safetensors", replaced / std::to_string(replaced.entries()));
    write_safetensors(folder / "model.safetensors", arrays);
    return tools::import_model(folder.path(), flags);
  }

  Converted convert() const { return Converted(imported()); }

  Scratch folder, replaced;
  Arrays arrays;
  tools::ImportFlags flags;
};

}  // namespace enc8::testing
