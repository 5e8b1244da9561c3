#include "import/import.h"

#include "checkpoint/checkpoint.h"
#include "import/leftovers.h"
#include "import/reading.h"
#include "import/sentence_transformers.h"
#include "import/unread_keys.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHowToMerge =
    ". enc8 does not apply adapters. Merge it into the weights with PEFT's merge_and_unload(), and save the "
    "result to a new folder";

// With this file beside them, transformers and sentence-transformers add the adapter to the weights.
void refuse_adapter_file(const Folder& folder) {
  if (folder.has("adapter_config.json"))
    throw Error(folder.path() / "adapter_config.json", " describes an adapter", kHowToMerge);
}

void refuse_adapter_tensors(const Tensors& tensors) {
  for (const std::string& name : tensors.names()) {
    if (matches(name,
                "*.lora_*|*.base_layer.*|*.modules_to_save.*|*.ia3_l*|*prompt_embeddings*|*prompt_encoder.*"))
      throw Error("the tensor ", quote(name), " belongs to an adapter", kHowToMerge);
  }
}

// A file that the user names comes first, then one that the config names.
fs::path weights_path(const fs::path& named, Folder& folder) {
  if (!is_directory(named)) return named;
  const JsonValue file = folder.json("config.json")["transformers_weights"];
  return file ? folder.path() / inner_path(file) : folder.path();
}

bool is_from_transformers(const JsonValue& config, const Family& family) {
  if (family.classes.empty()) return false;
  return config["model_type"] || names_class_of(config, family) ||
         (!family.own_key.empty() && config[std::string(family.own_key)]);
}

// DETR's family reads any bare nn.TransformerEncoder.
void refuse_flags_for_others(const Reading& reading) {
  const std::string_view family = reading.family().name;
  if (reading.flags.own.any() && (family != "detr" || reading.from_transformers)) {
    throw Error(
        "--embedding, --input-linear and the like are for a model around nn.TransformerEncoder, and this "
        "checkpoint is of the family ",
        family, ", whose parts enc8 knows");
  }
  if (reading.flags.layout == Layout::kSequenceFirst &&
      (reading.flags.own.embedding || !matches(family, "detr|table-transformer")))
    throw Error("--sequence-first is for features; this model's input always has the batch first");
}

std::string family_origin(const Reading& reading) {
  if (reading.flags.family) return "--family";
  if (reading.config["model_type"]) return reading.config["model_type"].name();
  return names_class_of(reading.config, reading.family()) ? reading.config["architectures"].name()
                                                          : "the tensors";
}

}  // namespace

FloatModel import_model(const fs::path& path, const ImportFlags& flags, const Checkpoint* in_memory) {
  Folder root(is_directory(path) ? path : path.has_parent_path() ? path.parent_path() : ".");
  Folder folder(transformer_folder(root));
  refuse_adapter_file(root);
  refuse_adapter_file(folder);

  const Checkpoint checkpoint = in_memory ? *in_memory : Checkpoint::open(weights_path(path, folder));
  Tensors tensors(checkpoint);
  refuse_adapter_tensors(tensors);

  FloatModel model;
  const JsonValue config = folder.json("config.json");
  Reading reading = {flags,
                     root,
                     folder,
                     config,
                     JsonValue(checkpoint.arguments, checkpoint.arguments_key),
                     tensors,
                     locate_encoder(tensors, config, flags),
                     model,
                     path};
  const Family& family = reading.family();
  reading.from_transformers = is_from_transformers(config, family);
  model.family = flags.own.any() ? "torch" : family.name;
  refuse_flags_for_others(reading);
  reading.report("family", model.family, family_origin(reading));
  reading.report("encoder", reading.location.stack + "*", flags.prefix ? "--prefix" : "the tensors' names");

  refuse_unimplemented(reading);
  family.read(reading);
  account_for_tensors(reading);

  for (const auto* files : {&checkpoint.files, &root.files_read(), &folder.files_read()})
    model.files.insert(model.files.end(), files->begin(), files->end());
  return model;
}

}  // namespace enc8::tools
