#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "io/bytes.h"

namespace enc8::tools {

// A pickled value. A call is recorded, never made. Values may be shared, and may contain themselves.
struct PickleValue {
  enum class Kind : uint8_t {
    kOpaque,  // None, bytes, and integers beyond 64 bits
    kBool,
    kInteger,
    kFloat,
    kString,
    kSequence,    // a tuple, list or set
    kDictionary,  // or an object that was given keys, such as an OrderedDict
    kGlobal,      // `text` in `module_name`
    kCall,        // `operand` applied to `arguments`
    kPersistent,  // a reference to outside the pickle, with the id `operand`
  };

  bool is_global(std::string_view in_module, std::string_view name) const {
    return kind == Kind::kGlobal && module_name == in_module && text == name;
  }
  // A dictionary's value for a string key, or null.
  const PickleValue* find(std::string_view key) const;

  Kind kind = Kind::kOpaque;
  int64_t integer = 0;  // or a bool
  double real = 0;
  std::string_view text;  // in the file; not always valid UTF-8
  std::string_view module_name;
  std::vector<const PickleValue*> items;  // in a dictionary, keys and values in turn
  const PickleValue* operand = nullptr;
  const PickleValue* arguments = nullptr;
  const PickleValue* state = nullptr;  // what __setstate__ would get: usually an object's attributes
};

// One pickle of protocol 2 to 5. It owns its values, and points into the file's bytes.
class Pickle {
 public:
  // Leaves `file` just after the pickle.
  explicit Pickle(ByteReader& file);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleValue& root() const { return *root_; }
  // Including those that only unknown objects hold.
  const std::deque<PickleValue>& values() const { return values_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace enc8::tools
