#include "text/string_list.h"

#include "base/fail.h"

namespace enc8::text {

using detail::fail;

Status StringList::verify(const char* name, size_t max_bytes) const {
  size_t start = 0;
  for (size_t i = 0; i < ends_.size(); start = ends_[i++]) {
    if (ends_[i] < start || ends_[i] > text_.size()) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] is outside its text", name, i);
    }
    if (ends_[i] - start > max_bytes) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] has more than {} bytes", name, i, max_bytes);
    }
  }
  return {};
}

}  // namespace enc8::text
