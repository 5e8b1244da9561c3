#include "base/fail.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace enc8::detail {
namespace {

// Drops whatever does not fit.
class Message {
 public:
  std::string_view text() const { return {text_.data(), size_}; }

  void append(std::string_view text) {
    const size_t count = std::min(text.size(), text_.size() - size_);
    std::copy_n(text.data(), count, text_.data() + size_);
    size_ += count;
  }

  void append_number(uint64_t number) {
    std::array<char, 20> digits;
    append({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr});
  }

  void append_shape(const Shape& shape) {
    append("(");
    for (size_t axis = 0; axis < std::min(shape.rank, Shape::kMaxRank); ++axis) {
      if (axis > 0) append(", ");
      append_number(shape[axis]);
    }
    append(shape.rank > Shape::kMaxRank ? ", ...)" : ")");
  }

  void append_field(const Field& field) {
    if (field.text) return append(field.text);
    if (field.shape) return append_shape(*field.shape);
    if (field.negative) append("-");
    append_number(field.magnitude);
  }

 private:
  std::array<char, Status::kMessageCapacity> text_{};
  size_t size_ = 0;
};

}  // namespace

Status format_failure(Code code, const char* format, std::initializer_list<Field> fields) {
  Message message;
  const Field* next = fields.begin();
  for (const char* c = format; *c != '\0'; ++c) {
    if (c[0] == '{' && c[1] == '}' && next != fields.end()) {
      message.append_field(*next++);
      ++c;
    } else {
      message.append({c, 1});
    }
  }
  return {code, message.text()};
}

}  // namespace enc8::detail
