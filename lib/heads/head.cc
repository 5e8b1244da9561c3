#include "heads/head.h"

#include <utility>

namespace enc8::detail {

// The table of heads.
extern const HeadType kPoolingHead, kClassifierHead;

const HeadType* head_type(Loader& load, const schema::Model& file) {
  constexpr std::pair<schema::Head, const HeadType*> kHeads[] = {
      {schema::Head::Pooling, &kPoolingHead},
      {schema::Head::Classifier, &kClassifierHead},
  };
  for (const auto& [tag, type] : kHeads) {
    if (tag == file.head_type() && file.head()) return type;
  }
  load.require(file.head_type() == schema::Head::NONE, "the head", "is missing or of an unknown kind");
  return nullptr;
}

}  // namespace enc8::detail
