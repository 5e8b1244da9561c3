#include "import/locate.h"

#include <algorithm>
#include <functional>
#include <set>

#include "io/error.h"
#include "io/escape.h"
#include "io/names.h"

namespace enc8::tools {
namespace {

std::string joined(const std::set<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

template <class Describe>
std::string list_of(const std::vector<Location>& locations, Describe describe) {
  constexpr size_t kShown = 20;
  std::set<std::string> distinct;
  for (const Location& location : locations) {
    if (distinct.size() < kShown) distinct.insert(describe(location));
  }
  return joined(distinct);
}

std::string prefix_flag(const Location& location) {
  return "--prefix " + quote(location.module.substr(0, location.module.size() - 1));
}

// Any one of three weights will do, so that a missing one is reported as missing.
std::vector<Location> find_stacks(const std::vector<std::string>& names, const Family& family) {
  std::set<std::pair<std::string, std::string>> found;
  for (const std::string& stack : alternatives(family.stack)) {
    for (const auto& [layer, role] :
         {std::pair(".0.", family.layer.query), std::pair(".1.", family.layer.query),
          std::pair(".0.", family.layer.key)}) {
      for (const std::string& module : alternatives(role)) {
        const std::string ending =
            std::string(".").append(stack).append(layer).append(module).append(".weight");
        for (const std::string& name : names) {
          if (("." + name).ends_with(ending))
            found.emplace(name.substr(0, name.size() + 1 - ending.size()), stack);
        }
      }
    }
  }
  std::vector<Location> locations;
  locations.reserve(found.size());
  for (const auto& [module, stack] : found) locations.push_back({&family, module, module + stack + "."});
  return locations;
}

bool is_decoder(const Tensors& tensors, const Location& location) {
  return ("." + location.module).ends_with(".decoder.") ||
         std::ranges::any_of(
             alternatives("multihead_attn.|encoder_attn.|crossattention."),
             [&](const std::string& name) { return tensors.has_any_under(location.layer(0) + name); });
}

std::vector<const Family*> possible_families(const JsonValue& config, const ImportFlags& flags) {
  const JsonValue type = config["model_type"];
  std::vector<const Family*> possible;
  std::set<std::string> known;
  for (const Family* family : families()) {
    for (const std::string& name : alternatives(family->model_types)) known.insert(name);
    if (type && !matches(type.text(), family->model_types)) continue;
    if (!flags.family || *flags.family == family->name) {
      possible.push_back(family);
    } else if (!type && names_class_of(config, *family)) {
      config["architectures"].refuse("which contradicts --family " + *flags.family);
    }
  }
  if (type && !known.contains(type.text()))
    type.refuse("which is not implemented. enc8 runs the encoders of " + joined(known));
  if (possible.empty())
    throw Error("--family ", flags.family.value_or(""), " does not fit this checkpoint's config.json");
  return possible;
}

// Tells apart families that share their layers' names. A module's name is no evidence: scripts call a RoBERTa
// `bert` too.
void narrow_families(const Tensors& tensors, const JsonValue& config, const ImportFlags& flags,
                     std::vector<Location>& locations) {
  const auto keep_if_any = [&](const auto& wanted) {
    if (std::ranges::any_of(locations, wanted)) std::erase_if(locations, std::not_fn(wanted));
  };
  keep_if_any([&](const Location& location) { return location.family->name == flags.fallback_family; });
  keep_if_any([&](const Location& location) { return names_class_of(config, *location.family); });
  keep_if_any([&](const Location& location) {
    return location.family->is_evident != nullptr &&
           location.family->is_evident(tensors, location.module, config);
  });
}

}  // namespace

bool names_class_of(const JsonValue& config, const Family& family) {
  for (const JsonValue& name : config["architectures"].elements()) {
    for (const std::string& start : alternatives(family.classes)) {
      if (name.text() == start + "Model" || name.text().starts_with(start + "For")) return true;
    }
  }
  return false;
}

Location locate_encoder(const Tensors& tensors, const JsonValue& config, const ImportFlags& flags) {
  const std::vector<std::string> names = tensors.names();
  std::vector<Location> locations;
  for (const Family* family : possible_families(config, flags)) {
    std::ranges::copy(find_stacks(names, *family), std::back_inserter(locations));
  }
  if (locations.empty()) {
    throw Error("the checkpoint has no encoder layers under names that enc8 knows",
                config["model_type"] ? " for its model_type" : "",
                names.empty() ? "; it holds no tensors"
                              : "; its tensors have names like " + quote(names[names.size() / 2]));
  }
  std::erase_if(locations, [&](const Location& location) { return is_decoder(tensors, location); });
  if (locations.empty()) throw Error("the checkpoint holds only decoder layers, and enc8 runs encoders");

  const std::string choices = list_of(locations, prefix_flag);
  if (flags.prefix) {
    const std::string plain = plain_name(*flags.prefix), prefix = plain.empty() ? "" : plain + ".";
    std::erase_if(locations, [&](const Location& location) {
      return !(prefix.starts_with(location.module) && location.stack.starts_with(prefix));
    });
    if (locations.empty())
      throw Error("there is no encoder at ", quote(*flags.prefix), "; pass one of: ", choices);
  }
  if (std::ranges::any_of(locations,
                          [&](const Location& other) { return other.module != locations[0].module; })) {
    throw Error("the checkpoint holds several encoders; pass one of: ", choices);
  }

  narrow_families(tensors, config, flags, locations);
  if (locations.size() > 1) {
    throw Error(
        "no config.json says which architecture this is. Put it beside the weights, or pass --heads, --norm, "
        "--activation and one of: ",
        list_of(locations,
                [](const Location& location) { return "--family " + std::string(location.family->name); }));
  }
  return locations.front();
}

}  // namespace enc8::tools
