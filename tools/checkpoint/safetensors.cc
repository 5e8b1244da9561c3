// A safetensors file is a 64-bit size, a JSON header of that size, and then the tensors with no gaps between.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "checkpoint/element_type.h"
#include "checkpoint/formats.h"
#include "io/error.h"
#include "io/json.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

using nlohmann::json;

struct Entry {
  const std::string* name;
  const ElementType* type;
  std::vector<uint64_t> shape;
  uint64_t begin;
  uint64_t end;
};

bool has_sizes(const json& fields, const char* key) {
  const auto list = fields.find(key);
  return list != fields.end() && list->is_array() &&
         std::all_of(list->begin(), list->end(), [](const json& item) { return item.is_number_unsigned(); });
}

Entry parse_entry(const Source& source, const std::string& name, const json& fields) {
  const bool complete = fields.contains("dtype") && fields["dtype"].is_string() &&
                        has_sizes(fields, "shape") && has_sizes(fields, "data_offsets") &&
                        fields["data_offsets"].size() == 2;
  if (!complete)
    throw Error(source.name, ": tensor ", quote(name), " lacks a valid dtype, shape or data_offsets");
  return {&name, &ElementType::from_safetensors(fields["dtype"].get<std::string>()),
          fields["shape"].get<std::vector<uint64_t>>(), fields["data_offsets"][0].get<uint64_t>(),
          fields["data_offsets"][1].get<uint64_t>()};
}

// safetensors.torch.save_model stores tied tensors once. Its metadata maps each name that it dropped to the
// name that it kept.
void restore_tied_names(const Source& source, const json& metadata, Checkpoint& checkpoint) {
  if (!metadata.is_object()) return;
  for (const auto& [dropped, kept] : metadata.get_ref<const json::object_t&>()) {
    if (!kept.is_string() || dropped.size() > kMaxNameBytes) continue;
    const auto tensor = checkpoint.tensors.find(kept.get_ref<const std::string&>());
    if (tensor != checkpoint.tensors.end()) checkpoint.tensors.emplace(dropped, tensor->second);
    if (checkpoint.tensors.size() > kMaxTensors)
      throw Error(source.name, " has more than the limit of ", kMaxTensors, " tensors");
  }
}

}  // namespace

bool is_safetensors(Bytes file) {
  return file.size() > sizeof(uint64_t) && load<uint64_t>(file.data()) <= UINT32_MAX &&
         file[sizeof(uint64_t)] == std::byte{'{'};
}

Checkpoint read_safetensors(const std::shared_ptr<const Source>& source) {
  ByteReader file(source->bytes, source->name);
  json header = parse_json(as_text(file.take(file.read<uint64_t>())), source->path);
  if (!header.is_object()) throw Error(source->name, " has a header that is not a JSON object");
  const json metadata = header.value("__metadata__", json());
  header.erase("__metadata__");
  if (header.size() > kMaxTensors)
    throw Error(source->name, " has more than the limit of ", kMaxTensors, " tensors");

  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.get_ref<const json::object_t&>()) {
    entries.push_back(parse_entry(*source, name, fields));
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });

  Checkpoint checkpoint;
  uint64_t position = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != position || entry.end < entry.begin) {
      throw Error(source->name, ": tensor ", quote(*entry.name), " overlaps another, or follows a gap");
    }
    position = entry.end;
    const Bytes storage = file.take(entry.end - entry.begin);
    StoredTensor tensor(source, *entry.name, {.type = entry.type, .storage = storage, .shape = entry.shape});
    if (entry.type != &ElementType::unknown() &&
        uint64_t{tensor.size()} * entry.type->bits / 8 != storage.size()) {
      throw Error(source->name, ": tensor ", quote(*entry.name), " has more bytes than its shape needs");
    }
    checkpoint.tensors.emplace(*entry.name, std::move(tensor));
  }
  if (!file.rest().empty())
    throw Error(source->name, " has ", file.rest().size(), " bytes after its last tensor");
  restore_tied_names(*source, metadata, checkpoint);
  return checkpoint;
}

}  // namespace enc8::tools
