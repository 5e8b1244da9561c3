// A pickle is a program for a stack machine, which Python's pickletools documents. This machine builds data
// and nothing else. It does not recurse, and each step adds at most one value.

#include "checkpoint/pickle.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "io/error.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

using Kind = PickleValue::Kind;

enum class Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kLong4 = 0x8b,
  kShortBinUnicode = 0x8c,
  kBinUnicode8 = 0x8d,
  kBinBytes8 = 0x8e,
  kEmptySet = 0x8f,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kNewObjEx = 0x92,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
  kByteArray8 = 0x96,
};

class Machine {
 public:
  Machine(ByteReader& file, std::deque<PickleValue>& values) : file_(file), values_(values) {}

  const PickleValue* run() {
    for (;;) {
      if (++steps_ > kMaxPickleSteps) {
        throw Error(file_.name(), " has a pickle longer than the limit of ", kMaxPickleSteps, " steps");
      }
      const auto opcode = file_.read<Opcode>();
      if (opcode == Opcode::kStop) return pop();
      execute(opcode);
    }
  }

 private:
  using Items = std::vector<const PickleValue*>;

  void execute(Opcode opcode) {
    switch (opcode) {
      case Opcode::kProto: file_.take(1); return;
      case Opcode::kFrame: file_.take(8); return;
      case Opcode::kMark: return marks_.push_back(stack_.size());
      case Opcode::kPop: pop(); return;
      case Opcode::kPopMark: pop_to_mark(); return;

      case Opcode::kBinPut: return remember(file_.read<uint8_t>());
      case Opcode::kLongBinPut: return remember(file_.read<uint32_t>());
      case Opcode::kMemoize: return remember(memo_.size());
      case Opcode::kBinGet: return recall(file_.read<uint8_t>());
      case Opcode::kLongBinGet: return recall(file_.read<uint32_t>());

      case Opcode::kNone: return push({});
      case Opcode::kNewTrue: return push({.kind = Kind::kBool, .integer = 1});
      case Opcode::kNewFalse: return push({.kind = Kind::kBool, .integer = 0});
      case Opcode::kBinInt: return push_integer(file_.read<int32_t>());
      case Opcode::kBinInt1: return push_integer(file_.read<uint8_t>());
      case Opcode::kBinInt2: return push_integer(file_.read<uint16_t>());
      case Opcode::kLong1: return push_long(counted<uint8_t>());
      case Opcode::kLong4: return push_long(counted<uint32_t>());
      case Opcode::kBinFloat:
        return push({.kind = Kind::kFloat, .real = std::bit_cast<double>(file_.read_big_endian(8))});

      case Opcode::kShortBinString:
      case Opcode::kShortBinUnicode: return push_string(counted<uint8_t>());
      case Opcode::kBinString:
      case Opcode::kBinUnicode: return push_string(counted<uint32_t>());
      case Opcode::kBinUnicode8: return push_string(counted<uint64_t>());
      case Opcode::kShortBinBytes: counted<uint8_t>(); return push({});
      case Opcode::kBinBytes: counted<uint32_t>(); return push({});
      case Opcode::kBinBytes8:
      case Opcode::kByteArray8: counted<uint64_t>(); return push({});

      case Opcode::kEmptyTuple:
      case Opcode::kEmptyList:
      case Opcode::kEmptySet: return push_sequence({});
      case Opcode::kTuple1: return push_sequence(pop(1));
      case Opcode::kTuple2: return push_sequence(pop(2));
      case Opcode::kTuple3: return push_sequence(pop(3));
      case Opcode::kTuple:
      case Opcode::kFrozenSet: return push_sequence(pop_to_mark());
      case Opcode::kAppend: return extend(Kind::kSequence, pop(1));
      case Opcode::kAppends:
      case Opcode::kAddItems: return extend(Kind::kSequence, pop_to_mark());
      case Opcode::kEmptyDict: return push({.kind = Kind::kDictionary});
      case Opcode::kSetItem: return extend(Kind::kDictionary, pop(2));
      case Opcode::kSetItems: return extend(Kind::kDictionary, pop_to_mark());

      case Opcode::kGlobal: {
        const std::string_view module_name = line();
        return push({.kind = Kind::kGlobal, .text = line(), .module_name = module_name});
      }
      case Opcode::kStackGlobal: {
        const std::string_view name = pop()->text;
        return push({.kind = Kind::kGlobal, .text = name, .module_name = pop()->text});
      }
      case Opcode::kNewObjEx: pop(); [[fallthrough]];  // the keyword arguments
      case Opcode::kNewObj:
      case Opcode::kReduce: {
        const PickleValue* arguments = pop();
        return push({.kind = Kind::kCall, .operand = pop(), .arguments = arguments});
      }
      case Opcode::kBuild: {
        const PickleValue* state = pop();
        top()->state = state;
        return;
      }
      case Opcode::kBinPersId: return push({.kind = Kind::kPersistent, .operand = pop()});
      default: fail("opcode ", static_cast<int>(opcode), " is not one that protocols 2 to 5 use for data");
    }
  }

  template <class Size>
  Bytes counted() {
    return file_.take(file_.read<Size>());
  }

  std::string_view line() {
    const size_t end = as_text(file_.rest()).find('\n');
    if (end == std::string_view::npos) fail("a name does not end");
    return as_text(file_.take(end + 1).first(end));
  }

  void push(PickleValue value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  void push_integer(int64_t value) { push({.kind = Kind::kInteger, .integer = value}); }
  void push_string(Bytes text) { push({.kind = Kind::kString, .text = as_text(text)}); }
  void push_sequence(Items items) { push({.kind = Kind::kSequence, .items = std::move(items)}); }

  void push_long(Bytes digits) {
    if (digits.size() > sizeof(int64_t)) return push({});
    push_integer(digits.empty() ? 0 : sign_extend(load_unsigned(digits, false), digits.size()));
  }

  // What lies below the last mark is out of reach until that mark is popped.
  void require(size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) fail("a step lacks its operands");
  }

  PickleValue* top() const {
    require(1);
    return stack_.back();
  }

  PickleValue* pop() {
    PickleValue* value = top();
    stack_.pop_back();
    return value;
  }

  Items pop(size_t count) {
    require(count);
    Items items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items pop_to_mark() {
    if (marks_.empty()) fail("a step lacks its mark");
    Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  // An object that is given items is a container of that kind, whatever its class.
  void extend(Kind kind, const Items& items) {
    PickleValue& container = *top();
    if (container.kind == Kind::kCall) container.kind = kind;
    if (container.kind != kind) fail("items are added to a value that cannot hold them");
    if (kind == Kind::kDictionary && items.size() % 2 != 0) fail("a key has no value");
    container.items.insert(container.items.end(), items.begin(), items.end());
  }

  void remember(size_t index) {
    // Picklers number the memo in order, so this bound costs nothing and keeps the table small.
    if (index > steps_) fail("memo ", index, " is out of order");
    memo_.resize(std::max(memo_.size(), index + 1));
    memo_[index] = top();
  }

  void recall(size_t index) {
    if (index >= memo_.size() || memo_[index] == nullptr) fail("memo ", index, " was never set");
    stack_.push_back(memo_[index]);
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Error(file_.name(), " has a damaged pickle: ", parts...);
  }

  ByteReader& file_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<PickleValue*> memo_;
  std::vector<size_t> marks_;
  size_t steps_ = 0;
};

}  // namespace

const PickleValue* PickleValue::find(std::string_view key) const {
  if (kind != Kind::kDictionary) return nullptr;
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i]->kind == Kind::kString && items[i]->text == key) return items[i + 1];
  }
  return nullptr;
}

Pickle::Pickle(ByteReader& file) : root_(Machine(file, values_).run()) {}

}  // namespace enc8::tools
