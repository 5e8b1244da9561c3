#include "import/config_file.h"

#include "io/json.h"

namespace enc8::tools {

ConfigFile::ConfigFile(nlohmann::json object, std::string name)
    : object_(std::move(object)), name_(std::move(name)) {
  if (!object_.is_object()) throw Error(name_, " is not a JSON object");
}

ConfigFile ConfigFile::read(const std::filesystem::path& folder, const std::string& name,
                            std::vector<std::filesystem::path>& files) {
  // A dangling link is a file that is broken, not one that is absent.
  if (!exists(symlink_status(folder / name))) return {nlohmann::json::object(), name};
  files.push_back(folder / name);
  return {read_json(folder / name), name};
}

void ConfigFile::refuse(std::string_view key, std::string_view why) const {
  constexpr size_t kShown = 120;
  throw Error(name_, " sets ", key, " to ", object_.at(key).dump(-1, ' ', true).substr(0, kShown), ", ", why);
}

}  // namespace enc8::tools
