#include "import/family.h"

#include <algorithm>

#include "import/import.h"

namespace enc8::tools {

extern const Family kOriginalDetr, kDetr, kTableTransformer, kBert, kRoberta, kDistilBert, kMpnet,
    kModernBert, kT5, kVit, kDeit, kDinov2, kTimm, kWhisper, kOriginalWhisper;

std::span<const Family* const> families() {
  static constexpr const Family* kTable[] = {&kOriginalDetr, &kDetr,       &kTableTransformer,
                                             &kBert,         &kRoberta,    &kDistilBert,
                                             &kMpnet,        &kModernBert, &kT5,
                                             &kVit,          &kDeit,       &kDinov2,
                                             &kTimm,         &kWhisper,    &kOriginalWhisper};
  return kTable;
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const Family* family : families()) {
    if (std::ranges::count(names, family->name) == 0) names.emplace_back(family->name);
  }
  return names;
}

}  // namespace enc8::tools
