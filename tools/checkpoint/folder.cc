#include "checkpoint/folder.h"

#include "io/bytes.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/json.h"
#include "io/limits.h"
#include "io/mapped_file.h"
#include "io/system.h"

namespace enc8::tools {

namespace fs = std::filesystem;

bool Folder::has(const fs::path& file) const {
  const fs::path parent = (path_ / file).parent_path();
  return has_entry(path_ / file) || (has_entry(parent) && !exists(parent));
}

JsonValue Folder::json(const fs::path& file) {
  if (const auto known = parsed_.find(file); known != parsed_.end()) return known->second;
  nlohmann::json contents;
  if (has(file)) {
    contents = read_json(files_read_.emplace_back(path_ / file));
    if (contents.is_null()) throw Error(path_ / file, " holds null in place of its settings");
  }
  return parsed_.try_emplace(file, std::move(contents), file.generic_string()).first->second;
}

std::vector<std::string> Folder::lines(const fs::path& file) {
  const MappedFile mapped(files_read_.emplace_back(path_ / file));
  std::string_view text = as_text(mapped.bytes());
  if (text.size() > kMaxJsonBytes)
    throw Error(path_ / file, " is larger than the limit of ", kMaxJsonBytes >> 20, " MiB");
  if (valid_utf8_length(text) != text.size() || text.find('\0') != std::string_view::npos)
    throw Error(path_ / file, " is not UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);

  std::vector<std::string> lines;
  for (size_t start = 0; start < text.size(); start += lines.back().size() + 1) {
    if (lines.size() == kMaxJsonValues)
      throw Error(path_ / file, " has more than the limit of ", kMaxJsonValues, " lines");
    lines.emplace_back(text.substr(start, text.find('\n', start) - start));
  }
  return lines;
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
