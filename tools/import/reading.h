#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "checkpoint/folder.h"
#include "import/import.h"
#include "import/locate.h"
#include "import/tensors.h"
#include "io/error.h"
#include "io/json_value.h"
#include "io/names.h"

namespace enc8::tools {

// A checkpoint on its way to becoming a FloatModel: the state that the steps of an import share.
struct Reading {
  const Family& family() const { return *location.family; }

  template <class Value>
  void report(const std::string& name, const Value& value, const std::string& origin) {
    std::ostringstream text;
    text << value;
    model.settings.push_back({name, text.str(), origin});
  }

  // Refuses a config that gives any of these keys another size than the weights show.
  void require_size(size_t size, std::string_view keys) const {
    for (const std::string& key : alternatives(keys)) {
      if (config[key] && config[key].count() != size)
        config[key].refuse("but the weights have " + std::to_string(size));
    }
  }

  // Requires and reports a size.
  size_t confirm(const std::string& name, size_t size, std::string_view keys) {
    require_size(size, keys);
    report(name, size, "the weights");
    return size;
  }

  const ImportFlags& flags;
  Folder& root;         // what the user named, with sentence-transformers' list of modules
  Folder& folder;       // that of the weights, the config and the tokenizer; mostly the same place
  JsonValue config;     // config.json
  JsonValue arguments;  // a torch checkpoint's `args`
  Tensors& tensors;
  Location location;
  FloatModel& model;
  std::filesystem::path checkpoint;  // as the user named it
  // Whether the config is one of transformers. Then that library's code says what the checkpoint computes.
  // Otherwise the code is unknown.
  bool from_transformers = false;
};

// A setting that several sources may state. They must agree.
template <class T>
struct Agreed {
  void state(const T& stated, const std::string& source) {
    if (value && *value != stated) throw Error(origin, " says ", *value, ", but ", source, " says ", stated);
    assume(stated, source);
  }

  // Counts only if nothing has come before.
  void assume(const std::optional<T>& assumed, const std::string& source) {
    if (!value && assumed) *this = {assumed, source};
  }

  // States what `parse` makes of each of these keys, in the config and in `args`.
  template <class Parse>
  void state_keys(const Reading& reading, std::string_view config_keys, std::string_view argument_keys,
                  Parse parse) {
    for (const auto& [file, keys] :
         {std::pair(reading.config, config_keys), std::pair(reading.arguments, argument_keys)}) {
      for (const std::string& key : alternatives(keys)) {
        if (const JsonValue setting = file[key]) state(parse(setting), setting.name());
      }
    }
  }

  std::optional<T> value;
  std::string origin;
};

}  // namespace enc8::tools
