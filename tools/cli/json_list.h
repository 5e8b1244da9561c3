#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

namespace enc8::tools {

// The text of a list that is printed as its entries come, one to a line.
class JsonList {
 public:
  std::string entry(const nlohmann::ordered_json& value) {
    return (std::exchange(started_, true) ? ",\n  " : "[\n  ") +
           value.dump(-1, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
  }

  std::string ending() const { return started_ ? "\n]\n" : "[]\n"; }

 private:
  bool started_ = false;
};

}  // namespace enc8::tools
