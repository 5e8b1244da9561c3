#include <algorithm>
#include <map>

#include "import/reading.h"
#include "io/escape.h"
#include "io/json.h"

namespace enc8::tools {
namespace {

void use_pooling(Reading& reading, bool mean, const std::string& origin) {
  reading.model.config.head = HeadKind::kPooling;
  reading.model.head = PoolingHead{mean ? PoolingMode::kMean : PoolingMode::kFirstToken};
  reading.report("pooling", mean ? "mean" : "first token", origin);
}

// sentence-transformers writes either one name, or a flag per mode. Several modes would be concatenated.
void read_pooling(Reading& reading, const std::string& folder) {
  const std::filesystem::path inside = std::filesystem::path(folder).lexically_normal();
  if (inside.is_absolute() || (!inside.empty() && *inside.begin() == "..")) {
    throw Error("modules.json names ", quote(folder), ", which is outside the checkpoint's folder");
  }
  const std::string name = (inside / "config.json").string();
  const ConfigFile file = reading.read_beside(name);
  if (file.json().empty()) throw Error("modules.json needs ", quote(name), ", which is missing");

  if (file.has("pooling_mode")) {
    nlohmann::json mode = file.json().at("pooling_mode");
    if (mode.is_array() && mode.size() == 1) mode = nlohmann::json(mode[0]);
    if (mode != "mean" && mode != "cls") file.refuse("pooling_mode", "and enc8 implements only mean and cls");
    return use_pooling(reading, mode == "mean", name);
  }
  std::optional<bool> mean;
  for (const auto& [key, value] : file.json().items()) {
    if (!key.starts_with("pooling_mode_") || !file.get<bool>(key).value_or(false)) continue;
    if (mean || (key != "pooling_mode_mean_tokens" && key != "pooling_mode_cls_token")) {
      file.refuse(key, "and enc8 implements only the mean or the first token, one at a time");
    }
    mean = key == "pooling_mode_mean_tokens";
  }
  use_pooling(reading, mean.value_or(true), name);
}

void read_modules(Reading& reading) {
  const std::filesystem::path path = reading.folder / "modules.json";
  if (!exists(symlink_status(path))) return;
  reading.model.files.push_back(path);
  const nlohmann::json modules = read_json(path);
  if (!modules.is_array()) throw Error("modules.json is not a list");

  const std::vector<std::string> order = {".Transformer", ".Pooling", ".Normalize"};
  for (size_t i = 0; i < modules.size(); ++i) {
    const ConfigFile module(modules[i], "an entry of modules.json");
    const std::string type = module.get<std::string>("type").value_or("");
    if (i >= order.size() || !type.starts_with("sentence_transformers.") || !type.ends_with(order[i])) {
      throw Error(
          "modules.json has the module ", quote(type),
          ", which is not implemented there. enc8 runs "
          "Transformer, Pooling and Normalize, in that order; --pooling none converts the encoder alone");
    }
    if (order[i] == ".Pooling") read_pooling(reading, module.get<std::string>("path").value_or(""));
  }
  if (reading.model.config.head != HeadKind::kPooling) return;
  std::get<PoolingHead>(reading.model.head).normalize = modules.size() == order.size();
  reading.report("normalize", std::get<PoolingHead>(reading.model.head).normalize ? "yes" : "no",
                 "modules.json");

  const ConfigFile settings = reading.read_beside("config_sentence_transformers.json");
  for (const char* key : {"default_prompt_name", "truncate_dim"}) {
    if (settings.has(key)) settings.refuse(key, "which is not implemented");
  }
}

void read_labels(Reading& reading) {
  auto& head = std::get<ClassifierHead>(reading.model.head);
  const size_t count = head.output.weight.rows;
  const auto names = reading.config.get<std::map<std::string, std::string>>("id2label");
  for (size_t i = 0; i < count; ++i) {
    const std::string id = std::to_string(i);
    if (names && (names->size() != count || !names->contains(id))) {
      reading.config.refuse("id2label",
                            "which does not name the classifier's " + std::to_string(count) + " outputs");
    }
    head.labels.push_back(names ? names->at(id) : "LABEL_" + id);
  }
  reading.model.config.labels = count;
  reading.report("labels", count, names ? reading.config.origin("id2label") : "the weights");
}

void use_scoring(Reading& reading, Scoring scoring, const std::string& origin) {
  reading.model.config.scoring = scoring;
  reading.report("scores", std::array{"softmax", "sigmoid", "logits"}.at(static_cast<size_t>(scoring)),
                 origin);
}

// A cross-encoder names a torch module, in one of three places. Otherwise, as in Hugging Face's pipelines.
void read_scoring(Reading& reading) {
  const ConfigFile& config = reading.config;
  const ConfigFile beside = reading.read_beside("config_sentence_transformers.json");
  const ConfigFile nested(
      config.get<nlohmann::json>("sentence_transformers").value_or(nlohmann::json::object()),
      config.origin("sentence_transformers"));
  for (const auto& [file, key] : {std::pair(&beside, "activation_fn"), std::pair(&nested, "activation_fn"),
                                  std::pair(&config, "sbert_ce_default_activation_function")}) {
    const std::optional<std::string> module = file->get<std::string>(key);
    if (!module) continue;
    if (module->ends_with(".Identity")) return use_scoring(reading, Scoring::kIdentity, file->origin(key));
    if (module->ends_with(".Sigmoid")) return use_scoring(reading, Scoring::kSigmoid, file->origin(key));
    file->refuse(key, "and enc8 implements only Identity and Sigmoid");
  }

  const std::optional<std::string> problem = config.get<std::string>("problem_type");
  if (problem == "regression") return use_scoring(reading, Scoring::kIdentity, config.origin("problem_type"));
  if (problem == "multi_label_classification")
    return use_scoring(reading, Scoring::kSigmoid, config.origin("problem_type"));
  use_scoring(reading, reading.model.config.labels == 1 ? Scoring::kSigmoid : Scoring::kSoftmax,
              "the number of labels");
}

// Only the config can tell this head from a token classifier's, which has the same names.
void read_classifier(Reading& reading) {
  const ClassifierNames& names = reading.family().classifier;
  const auto architectures = reading.config.get<std::vector<std::string>>("architectures");
  if (names.output.empty() || !architectures ||
      std::ranges::none_of(*architectures,
                           [&](const std::string& name) { return name.ends_with(names.architecture); })) {
    return;
  }

  // The head is beside the encoder's module.
  const std::string& module = reading.location.module;
  const std::string outer =
      module.substr(0, module.size() < 2 ? 0 : module.rfind('.', module.size() - 2) + 1);
  const size_t width = reading.model.config.width;
  auto& head = reading.model.head.emplace<ClassifierHead>();
  if (!names.pooler.empty()) {
    const std::string pooler(names.pooler);
    head.pooler = reading.tensors.take_affine(pooler[0] == '.' ? module + pooler.substr(1) : outer + pooler,
                                              {width, width});
    head.pooler_activation = names.activation;
  }
  head.output = reading.tensors.take_affine(outer + std::string(names.output), {Tensors::kAny, width});
  reading.model.config.head = HeadKind::kClassifier;
  read_labels(reading);
  read_scoring(reading);
}

}  // namespace

void read_head(Reading& reading) {
  if (const std::optional<std::string>& pooling = reading.flags.pooling) {
    if (*pooling != "none") use_pooling(reading, *pooling == "mean", "--pooling");
    return;
  }
  read_modules(reading);
  if (reading.model.config.head == HeadKind::kNone) read_classifier(reading);
}

}  // namespace enc8::tools
