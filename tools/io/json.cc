#include "io/json.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "io/bytes.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"
#include "io/mapped_file.h"

namespace enc8::tools {
namespace {

using nlohmann::json;

struct Word {
  std::string_view spelling;
  std::optional<double> number;
};
constexpr std::array<Word, 4> kWords = {{{"null", std::nullopt},
                                         {"NaN", std::numeric_limits<double>::quiet_NaN()},
                                         {"Infinity", std::numeric_limits<double>::infinity()},
                                         {"-Infinity", -std::numeric_limits<double>::infinity()}}};

// Standard JSON, in which every one of kWords is spelled null, and what each of those nulls was.
struct StandardText {
  std::string text;
  std::vector<const Word*> nulls;
};

// Returns the position of the quote that closes the string at `open`, or one past the text.
size_t end_of_string(std::string_view text, size_t open) {
  size_t i = open + 1;
  while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
  return i;
}

// Also enforces the limits, so that a refusal comes before any value is allocated.
StandardText standardize(std::string_view text, const std::string& name) {
  if (text.size() > kMaxJsonBytes) {
    throw Error(quote(name), " is larger than the limit of ", kMaxJsonBytes >> 20, " MiB for JSON");
  }
  StandardText result;
  size_t copied = 0;
  size_t depth = 0;
  size_t values = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
      case '"': i = end_of_string(text, i); break;
      case '[':
      case '{': ++depth; [[fallthrough]];
      case ',': ++values; break;
      case ']':
      case '}': depth -= depth > 0 ? 1 : 0; break;
      // The parser would take a zero byte for the end of the text.
      case '\0': throw Error(quote(name), " is not JSON in UTF-8: it is UTF-16, UTF-32 or binary data");
      case 'n':
      case 'N':
      case 'I':
      case '-':
        for (const Word& word : kWords) {
          if (!text.substr(i).starts_with(word.spelling)) continue;
          result.text.append(text.substr(copied, i - copied)).append("null");
          result.nulls.push_back(&word);
          copied = i + word.spelling.size();
          i = copied - 1;
          break;
        }
        break;
      default: break;
    }
    if (depth > kMaxNesting) throw Error(quote(name), " is nested deeper than the limit of ", kMaxNesting);
    if (std::max(values, result.nulls.size()) > kMaxJsonValues) {
      throw Error(quote(name), " has more than the limit of ", kMaxJsonValues, " values");
    }
  }
  result.text.append(text.substr(copied));
  return result;
}

// Builds the document from the parser's events, and turns each null back into the word that it stands for.
// The library's parser callbacks could do that too, but in time that is quadratic in the number of objects.
class Builder final : public nlohmann::json_sax<json> {
 public:
  Builder(json& document, const std::vector<const Word*>& nulls, const std::string& name)
      : slot_(&document), nulls_(nulls), name_(name) {}

  bool null() override {
    const std::optional<double> number = nulls_.at(next_null_++)->number;
    return number ? add(*number) : add(nullptr);
  }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t&) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& value) override { return add(std::move(value)); }

  bool start_object(size_t) override { return open(json::object()); }
  bool start_array(size_t) override { return open(json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  // Of two equal keys the later counts, as in Python.
  bool key(string_t& name) override {
    slot_ = &(*containers_.back())[name];
    return true;
  }

  bool parse_error(size_t, const std::string&, const json::exception& error) override {
    constexpr size_t kMaxCause = 200;  // the library quotes the whole of a bad token
    const std::string_view cause = error.what();
    throw Error(quote(name_), " is not valid JSON:", printable(cause.substr(cause.find(']') + 1, kMaxCause)));
  }

 private:
  bool add(json value) {
    if (!containers_.empty() && containers_.back()->is_array()) slot_ = &containers_.back()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }

  bool open(json container) {
    add(std::move(container));
    containers_.push_back(slot_);
    return true;
  }

  bool close() {
    containers_.pop_back();
    return true;
  }

  json* slot_;                     // where the next value goes, unless that is the end of a list
  std::vector<json*> containers_;  // those that are open; only the innermost grows, so none moves
  const std::vector<const Word*>& nulls_;
  size_t next_null_ = 0;
  const std::string& name_;
};

}  // namespace

json parse_json(std::string_view text, const std::string& name) {
  const StandardText standard = standardize(text, name);
  json result;
  Builder builder(result, standard.nulls, name);
  json::sax_parse(standard.text, &builder);
  return result;
}

json read_json(const std::filesystem::path& path) {
  return parse_json(as_text(MappedFile(path).bytes()), path.string());
}

}  // namespace enc8::tools
