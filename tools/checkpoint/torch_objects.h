#pragma once

// What the objects in a torch file's pickle mean. torch.serialization and torch._utils define them.

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "checkpoint/checkpoint.h"
#include "checkpoint/element_type.h"
#include "checkpoint/pickle.h"
#include "checkpoint/source.h"

namespace enc8::tools {

// The pickle's reference to a block of values that lies outside it.
struct StorageId {
  // Empty if `value` is anything else.
  static std::optional<StorageId> parse(const PickleValue& value);

  const ElementType* type;
  std::string_view key;
};

using FindStorage = std::function<Bytes(std::string_view key)>;

// Collects the tensors under `root`'s dictionaries and lists, and its `args`. Other objects are passed over,
// as are dictionary entries whose keys are not strings, which is how optimizers keep their state.
Checkpoint collect_torch_objects(const std::shared_ptr<const Source>& source, const PickleValue& root,
                                 const FindStorage& find_storage);

}  // namespace enc8::tools
