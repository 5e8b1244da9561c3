#include "checkpoint/torch_objects.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

using Kind = PickleValue::Kind;

struct Call {
  bool is(std::string_view name, size_t least_arguments, std::string_view module = "torch._utils") const {
    return function->is_global(module, name) && arguments->kind == Kind::kSequence &&
           arguments->items.size() >= least_arguments;
  }
  size_t size() const { return arguments->items.size(); }
  const PickleValue& operator[](size_t index) const { return *arguments->items[index]; }

  const PickleValue* function;
  const PickleValue* arguments;
};

// Looks through a Parameter and a tensor's subclass, for the call that rebuilds the tensor itself. Its
// arguments start with the storage, the offset, the shape and the strides.
std::optional<Call> find_tensor_call(const PickleValue& value) {
  if (value.kind != Kind::kCall) return std::nullopt;
  Call call{value.operand, value.arguments};
  if (call.is("_rebuild_parameter", 1) || call.is("_rebuild_parameter_with_state", 1)) {
    if (call[0].kind != Kind::kCall) return std::nullopt;
    call = {call[0].operand, call[0].arguments};
  }
  if (call.is("_rebuild_from_type_v2", 3, "torch._tensor") ||
      call.is("_rebuild_from_type", 3, "torch._tensor")) {
    call = {&call[0], &call[2]};
  }
  const bool is_tensor = call.is("_rebuild_tensor", 4) || call.is("_rebuild_tensor_v2", 6) ||
                         call.is("_rebuild_tensor_v3", 7) || call.is("_rebuild_qtensor", 4);
  return is_tensor ? std::optional(call) : std::nullopt;
}

const ElementType& tensor_type(const Call& call, const StorageId& storage) {
  const bool has_dtype = call.is("_rebuild_tensor_v3", 7);
  // The optional last argument marks values as lazily negated or conjugated: not what the storage holds.
  const bool has_metadata = call.is("_rebuild_tensor_v2", 7) || call.is("_rebuild_tensor_v3", 8);
  if (has_metadata && !call[call.size() - 1].items.empty()) return ElementType::unknown();
  return has_dtype ? ElementType::from_torch_dtype(call[6].text) : *storage.type;
}

bool is_size(const PickleValue* value) { return value->kind == Kind::kInteger && value->integer >= 0; }

bool is_sizes(const PickleValue& value) {
  return value.kind == Kind::kSequence && std::ranges::all_of(value.items, is_size);
}

std::vector<uint64_t> sizes(const PickleValue& sequence) {
  std::vector<uint64_t> result;
  result.reserve(sequence.items.size());
  for (const PickleValue* item : sequence.items) result.push_back(static_cast<uint64_t>(item->integer));
  return result;
}

// Walks the containers. Sharing can make their paths exponentially many, so every visit counts to a limit.
class TensorCollector {
 public:
  TensorCollector(const std::shared_ptr<const Source>& source, const FindStorage& find_storage)
      : source_(source), find_storage_(find_storage) {}

  std::map<std::string, StoredTensor> collect(const PickleValue& root) {
    visit(root);
    return std::move(tensors_);
  }

 private:
  struct Step {
    const PickleValue* container;
    size_t index;  // of the value among the container's items
  };

  void visit(const PickleValue& value) {
    if (const std::optional<Call> call = find_tensor_call(value)) return add_tensor(*call);
    if (value.items.empty()) return;
    if (std::ranges::count(path_, &value, &Step::container) > 0) return;  // it contains itself
    if (path_.size() == kMaxNesting) refuse("is nested deeper than the limit of ", kMaxNesting);

    const size_t step = value.kind == Kind::kDictionary ? 2 : 1;
    for (size_t index = step - 1; index < value.items.size(); index += step) {
      if (++visits_ > kMaxPickleSteps)
        refuse("unfolds to more than the limit of ", kMaxPickleSteps, " values");
      if (value.kind == Kind::kDictionary && value.items[index - 1]->kind != Kind::kString) continue;
      path_.push_back({&value, index});
      visit(*value.items[index]);
      path_.pop_back();
    }
  }

  // Stops soon after the longest name that StoredTensor accepts.
  std::string current_name() const {
    std::string name;
    for (const Step& step : path_) {
      if (name.size() > kMaxNameBytes) break;
      if (!name.empty()) name += '.';
      if (step.container->kind == Kind::kDictionary) {
        name += step.container->items[step.index - 1]->text.substr(0, kMaxNameBytes + 1);
      } else {
        name += std::to_string(step.index);
      }
    }
    return name;
  }

  void add_tensor(const Call& call) {
    const std::string name = current_name();
    const std::optional<StorageId> storage = StorageId::parse(call[0]);
    if (!storage || !is_size(&call[1]) || !is_sizes(call[2]) || !is_sizes(call[3])) {
      refuse("has no valid storage, offset, shape or strides for tensor ", quote(name));
    }
    StoredTensor tensor(source_, name,
                        {.type = &tensor_type(call, *storage),
                         .storage = find_storage_(storage->key),
                         .shape = sizes(call[2]),
                         .strides = sizes(call[3]),
                         .offset = static_cast<uint64_t>(call[1].integer)});

    values_ += tensor.size();
    if (values_ > kMaxRepeatedValues + uint64_t{kMaxValuesPerByte} * source_->bytes.size()) {
      refuse("claims far more values than it stores, by the time of tensor ", quote(name));
    }
    if (tensors_.size() == kMaxTensors) refuse("has more than the limit of ", kMaxTensors, " tensors");
    if (!tensors_.emplace(name, std::move(tensor)).second) refuse("has two tensors named ", quote(name));
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw Error(source_->name, " ", parts...);
  }

  const std::shared_ptr<const Source>& source_;
  const FindStorage& find_storage_;
  std::map<std::string, StoredTensor> tensors_;
  std::vector<Step> path_;
  size_t visits_ = 0;
  uint64_t values_ = 0;
};

bool is_short_text(const PickleValue& value) {
  return value.kind == Kind::kString && value.text.size() <= kMaxNameBytes &&
         valid_utf8_length(value.text) == value.text.size();
}

nlohmann::json collect_arguments(const Source& source, const PickleValue* args) {
  nlohmann::json result = nlohmann::json::object();
  if (args != nullptr && args->kind == Kind::kCall) args = args->state;  // a Namespace's attributes
  if (args == nullptr || args->kind != Kind::kDictionary) return result;
  if (args->items.size() / 2 > kMaxArguments) {
    throw Error(source.name, " has more than the limit of ", kMaxArguments, " args");
  }

  for (size_t i = 0; i < args->items.size(); i += 2) {
    if (!is_short_text(*args->items[i])) continue;
    const std::string key(args->items[i]->text);
    const PickleValue& value = *args->items[i + 1];
    if (value.kind == Kind::kBool) result[key] = value.integer != 0;
    if (value.kind == Kind::kInteger) result[key] = value.integer;
    if (value.kind == Kind::kFloat) result[key] = value.real;
    if (is_short_text(value)) result[key] = value.text;
  }
  return result;
}

}  // namespace

// The id is ("storage", class, key, device, size). The older format adds a view, which is None since torch
// 0.4.
std::optional<StorageId> StorageId::parse(const PickleValue& value) {
  if (value.kind != Kind::kPersistent) return std::nullopt;
  const std::vector<const PickleValue*>& id = value.operand->items;
  const bool valid = id.size() >= 5 && id[0]->text == "storage" && id[1]->kind == Kind::kGlobal &&
                     id[2]->kind == Kind::kString && id[2]->text.size() <= kMaxNameBytes &&
                     (id.size() == 5 || id[5]->kind == Kind::kOpaque);
  if (!valid) return std::nullopt;
  return StorageId{&ElementType::from_torch_storage(id[1]->text), id[2]->text};
}

Checkpoint collect_torch_objects(const std::shared_ptr<const Source>& source, const PickleValue& root,
                                 const FindStorage& find_storage) {
  Checkpoint checkpoint{.tensors = TensorCollector(source, find_storage).collect(root)};
  // As scripts with argparse, Lightning, many other scripts, and OpenAI's Whisper name them.
  for (const char* key : {"args", "hyper_parameters", "config", "dims"}) {
    checkpoint.arguments = collect_arguments(*source, root.find(key));
    if (checkpoint.arguments.empty()) continue;
    checkpoint.arguments_key = key;
    break;
  }
  if (checkpoint.tensors.empty()) {
    throw Error(source->name, " has no dictionary of tensors; if it is a whole model, save its state_dict()");
  }
  return checkpoint;
}

}  // namespace enc8::tools
