#pragma once

// The steps of import_model, and the state that they share.

#include <filesystem>
#include <sstream>
#include <string>

#include "import/config_file.h"
#include "import/import.h"
#include "import/locate.h"
#include "import/tensors.h"

namespace enc8::tools {

struct Reading {
  const Family& family() const { return *location.family; }

  ConfigFile read_beside(const std::string& name) { return ConfigFile::read(folder, name, model.files); }

  template <class Value>
  void report(const std::string& name, const Value& value, const std::string& origin) {
    std::ostringstream text;
    text << value;
    model.settings.push_back({name, text.str(), origin});
  }

  // Reports a size that the weights show, and refuses a config that disagrees.
  size_t confirm(const std::string& name, size_t size, std::string_view key) {
    if (config.get<size_t>(key).value_or(size) != size)
      config.refuse(key, "but the weights have " + std::to_string(size));
    report(name, size, "the weights");
    return size;
  }

  const ImportFlags& flags;
  const std::filesystem::path& folder;
  const ConfigFile& config;     // config.json
  const ConfigFile& arguments;  // a torch checkpoint's `args`
  Tensors& tensors;
  Location location;
  FloatModel& model;
};

// Refuses a config that asks for a computation that enc8 does not implement.
void refuse_unimplemented(const Reading& reading);

// What the weights cannot tell: heads, norm order, activation and epsilon. Needs the width.
void read_settings(Reading& reading);

void read_input_stage(Reading& reading);
void read_head(Reading& reading);

}  // namespace enc8::tools
