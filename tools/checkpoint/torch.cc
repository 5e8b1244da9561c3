// The two containers of torch.save. Each holds one pickle, and beside it the storages that its tensors view.

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "checkpoint/formats.h"
#include "checkpoint/pickle.h"
#include "checkpoint/torch_objects.h"
#include "checkpoint/zip.h"
#include "io/error.h"

namespace enc8::tools {
namespace {

bool is_zip(Bytes file) { return as_text(file).starts_with("PK\3\4"); }

// It starts with a pickled magic number. What precedes the digits depends on the pickle's protocol.
bool is_legacy(Bytes file) {
  constexpr std::string_view kMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  return as_text(file).substr(0, 32).find(kMagic) != std::string_view::npos;
}

// Since torch 1.6: one folder of any name, with data.pkl and a file data/<key> for each storage.
Checkpoint read_zip(const std::shared_ptr<const Source>& source) {
  ZipArchive archive({source->bytes, source->name});
  const std::string_view first = archive.entries().empty() ? "" : archive.entries().begin()->first;
  const std::string folder(first.substr(0, first.find('/') + 1));
  const auto has = [&](const char* name) { return archive.entries().contains(folder + name); };

  if (has("constants.pkl")) {
    throw Error(source->name, " is a TorchScript archive; save the model's state_dict() with torch.save");
  }
  if (has("archive_format") || has("serialized_exported_program.json")) {
    throw Error(source->name, " is a torch.export archive; save the model's state_dict() with torch.save");
  }
  if (!has("data.pkl")) {
    throw Error(source->name, first.ends_with(".npy") ? " is a NumPy .npz archive" : " is a zip archive",
                ", not a file from torch.save");
  }
  if (has("byteorder") && as_text(archive.contents(folder + "byteorder")) != "little") {
    throw Error(source->name, " was saved on a big-endian machine; load it in torch and save it again");
  }

  ByteReader data(archive.contents(folder + "data.pkl"), source->name);
  const Pickle pickle(data);
  return collect_torch_objects(source, pickle.root(), [&](std::string_view key) {
    return archive.contents(std::string(folder).append("data/").append(key));
  });
}

// A storage's record gives its count of elements but not their size, which only the pickle's ids have.
std::map<std::string_view, Bytes> read_legacy_storages(ByteReader& file, const Pickle& objects) {
  std::map<std::string_view, const ElementType*> types;
  for (const PickleValue& value : objects.values()) {
    if (const std::optional<StorageId> id = StorageId::parse(value)) types.emplace(id->key, id->type);
  }

  const Pickle keys(file);
  std::map<std::string_view, Bytes> storages;
  for (const PickleValue* key : keys.root().items) {
    const auto type = types.find(key->text);
    if (type == types.end() || type->second == &ElementType::unknown()) {
      throw Error(file.name(), " has a storage of unknown type, ", quote(key->text));
    }
    uint64_t size = 0;
    if (__builtin_mul_overflow(file.read<uint64_t>(), std::max(type->second->bits / 8, 1U), &size)) {
      throw Error(file.name(), " claims an impossible size for storage ", quote(key->text));
    }
    storages.emplace(key->text, file.take(size));
  }
  return storages;
}

// Before torch 1.6: five pickles in a row, and then the storages, which are always little-endian.
Checkpoint read_legacy(const std::shared_ptr<const Source>& source) {
  constexpr int64_t kVersion = 1001;
  ByteReader file(source->bytes, source->name);
  const Pickle magic_number(file);
  if (Pickle(file).root().integer != kVersion)
    throw Error(source->name, " has an unknown torch format version");
  const Pickle machine_description(file);
  const Pickle objects(file);
  const std::map<std::string_view, Bytes> storages = read_legacy_storages(file, objects);

  return collect_torch_objects(source, objects.root(), [&](std::string_view key) {
    const auto found = storages.find(key);
    if (found == storages.end()) throw Error(source->name, " lacks its storage ", quote(key));
    return found->second;
  });
}

}  // namespace

bool is_torch(Bytes file) { return is_zip(file) || is_legacy(file); }

Checkpoint read_torch(const std::shared_ptr<const Source>& source) {
  Checkpoint checkpoint = is_zip(source->bytes) ? read_zip(source) : read_legacy(source);
  if (source->file) source->file->release(source->bytes);  // the storages' headers are all over the file
  return checkpoint;
}

}  // namespace enc8::tools
