#include "checkpoint/folder.h"

#include "io/error.h"
#include "io/json.h"
#include "io/text_file.h"

namespace enc8::tools {

namespace fs = std::filesystem;

bool Folder::has(const fs::path& file) const {
  const fs::path parent = (path_ / file).parent_path();
  return exists(symlink_status(path_ / file)) || (is_symlink(parent) && !exists(parent));
}

JsonValue Folder::json(const fs::path& file) {
  if (const auto known = parsed_.find(file); known != parsed_.end()) return known->second;
  nlohmann::json contents;
  if (has(file)) {
    contents = read_json(files_read_.emplace_back(path_ / file));
    if (contents.is_null()) throw Error(path_ / file, " holds null in place of its settings");
  }
  return parsed_.try_emplace(file, std::move(contents), file.string()).first->second;
}

std::vector<std::string> Folder::lines(const fs::path& file) {
  const TextFile text(files_read_.emplace_back(path_ / file));
  return {text.lines().begin(), text.lines().end()};
}

// The name is judged, not where it leads: in Hugging Face's cache every file is a link out of its folder.
fs::path inner_path(const JsonValue& setting) {
  fs::path path = fs::path(setting.text()).lexically_normal();
  if (path.has_root_path() || (!path.empty() && *path.begin() == "..") ||
      setting.text().find('\0') != std::string::npos) {
    setting.refuse("which is outside the checkpoint's folder");
  }
  return path;
}

}  // namespace enc8::tools
