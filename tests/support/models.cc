#include "support/models.h"

#include <cmath>
#include <fstream>

#include "checkpoint/checkpoint.h"
#include "io/scratch.h"
#include "support/data.h"

namespace enc8::testing {

Arrays read_arrays(const std::filesystem::path& checkpoint) {
  Arrays arrays;
  for (const auto& [name, tensor] : tools::Checkpoint::open(checkpoint).tensors) {
    arrays[name] = {tensor.shape(), std::vector<float>(tensor.size())};
    tensor.read(0, arrays[name].values);
  }
  return arrays;
}

void write_safetensors(const std::filesystem::path& path, const Arrays& arrays) {
  nlohmann::json header = nlohmann::json::object();
  std::string data;
  for (const auto& [name, array] : arrays) {
    const size_t start = data.size();
    data.append(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {start, data.size()}}};
  }
  const std::string text = header.dump();
  const uint64_t length = text.size();
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(&length), sizeof length)
      << text << data;
}

template <class T>
Tensor<T> Case::tensor(const std::string& name, std::map<std::string, std::vector<T>>& store) {
  if (!arrays.contains(name)) return {};
  const Array& array = arrays.at(name);
  store[name].assign(array.values.begin(), array.values.end());
  return {store[name], Shape(std::span(array.shape))};
}

Inputs Case::inputs() {
  Inputs inputs = {.src = tensor("src", floats_),
                   .pos = tensor("pos", floats_),
                   .ids = tensor("ids", integers_),
                   .token_types = tensor("token_types", integers_),
                   .causal = arrays.contains("causal"),
                   .layout = arrays.contains("batch_first") ? Layout::kBatchFirst : Layout::kSequenceFirst};
  inputs.key_padding_mask.flags = tensor("key_padding_flags", flags_);
  inputs.key_padding_mask.addends = tensor("key_padding_addends", floats_);
  inputs.src_mask.flags = tensor("src_flags", flags_);
  inputs.src_mask.addends = tensor("src_addends", floats_);
  inputs.attention_mask.flags = tensor("attention_mask", flags_);
  return inputs;
}

std::map<std::string, Case> read_cases(const std::filesystem::path& file) {
  std::map<std::string, Case> cases;
  for (const auto& [name, array] : read_arrays(file)) {
    cases[name.substr(0, name.find('/'))].arrays[name.substr(name.find('/') + 1)] = array;
  }
  REQUIRE(!cases.empty());
  return cases;
}

WordPath fixture_folder(const std::string& name) {
  return std::filesystem::path(data_path("encoders")) / name;
}

tools::ImportFlags fixture_flags(const std::string& name) {
  if (name == "post-relu") return {{4, "post", "relu"}};
  if (name == "pre-gelu") return {{4, "pre", "gelu", 1e-12}};
  if (name == "odd-gelu-tanh") return {{3, "post", "gelu-tanh"}};
  return {};
}

std::map<std::string, Case> fixture_cases(const std::string& name) {
  return read_cases(fixture_folder(name) / "cases.safetensors");
}

Converted fixture(const std::string& name, size_t bits) {
  return Converted(tools::import_model(fixture_folder(name), fixture_flags(name)), bits);
}

Arrays random_weights(const Config& config, Random& random) {
  Arrays arrays;
  const auto add_linear = [&](const std::string& prefix, size_t outputs, size_t inputs) {
    arrays[prefix + "weight"] = {{outputs, inputs},
                                 random.normal(outputs * inputs, 1 / std::sqrt(static_cast<float>(inputs)))};
    arrays[prefix + "bias"] = {{outputs}, random.normal(outputs, 0.25f)};
  };
  const auto add_norm = [&](const std::string& prefix) {
    arrays[prefix + "weight"] = {{config.width}, random.normal(config.width, 0.25f, 1)};
    arrays[prefix + "bias"] = {{config.width}, random.normal(config.width, 0.25f)};
  };
  for (size_t i = 0; i < config.layers; ++i) {
    const std::string layer = "layers." + std::to_string(i) + ".";
    add_linear(layer + "self_attn.in_proj_", 3 * config.width, config.width);
    add_linear(layer + "self_attn.out_proj.", config.width, config.width);
    add_linear(layer + "linear1.", config.hidden, config.width);
    add_linear(layer + "linear2.", config.width, config.hidden);
    add_norm(layer + "norm1.");
    add_norm(layer + "norm2.");
  }
  if (config.final_norm) add_norm("norm.");
  return arrays;
}

Converted convert_weights(const Config& config, const Arrays& weights, size_t bits) {
  const Scratch folder;  // the mapping outlives it
  write_safetensors(folder / "model.safetensors", weights);
  tools::ImportFlags flags = {
      {config.heads, config.pre_norm ? "pre" : "post", tools::activation_name(config.activation)}};
  if (config.epsilon != 0) flags.given.epsilon = config.epsilon;
  return Converted(tools::import_model(folder.path(), flags), bits);
}

}  // namespace enc8::testing
