#include "import/own_tensors.h"

#include <algorithm>

#include "import/leftovers.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

// Fewer than for options, since here `train_mean` or `scaler` may well be a part of the model.
constexpr std::string_view kTrainingState =
    "optim*|*schedul*|*loss*|criterion*|class_weight*|ema|ema_*|*_ema|n_averaged|*rng*|epoch|*step|best*|*"
    "metric*|"
    "*accuracy|*_acc|callbacks|loops";

std::string without_weight(const std::string& name) {
  return name.ends_with(".weight") ? name.substr(0, name.rfind('.')) : name;
}

// Up to the end of the first part that the path to the layers does not share.
std::string own_module(const Reading& reading, const std::string& name) {
  const size_t shared = std::ranges::mismatch(name, reading.location.stack).in1 - name.begin();
  return name.substr(0, name.find('.', shared));
}

// nn.TransformerEncoder copies the layer that it is given, which many models also keep, unused.
bool is_unused(const Reading& reading, const std::string& name) {
  const std::string module = own_module(reading, name), child = module.substr(module.rfind('.') + 1);
  return matches(child, kTrainingState) || name.ends_with("position_ids") ||
         (matches(child, "*layer|*layers") && reading.tensors.has(module + ".self_attn.in_proj.weight"));
}

// By its name and its shape. Null if no flag that is still free fits.
const char* flag_for(const Reading& reading, const std::string& name) {
  const OwnModelFlags& flags = reading.flags.own;
  const std::vector<size_t>& shape = reading.tensors.shape(name);
  const size_t width = reading.model.config.width;
  const std::string module = without_weight(name), child = module.substr(module.rfind('.') + 1);
  const bool has_input = flags.embedding || flags.input_linear,
             has_bias = reading.tensors.has(module + ".bias");
  const bool has_table = flags.positions && flags.positions != "sinusoid";
  if (shape.empty() || name.ends_with(".bias")) return nullptr;

  if (shape.back() == width && !has_bias) {
    if (matches(name, "*pos*") || matches(child, "pe|wpe")) return has_table ? nullptr : "--add-positions";
    if (module == name && matches(child, "*cls*|*class*|*token*"))
      return flags.class_token ? nullptr : "--class-token";
    if (module == name && shape.size() > 1 && !has_table) return "--add-positions";
    if (shape.size() == 2 && !has_input) return "--embedding";
  }
  if (shape.size() != 2 || module == name) return nullptr;
  if (shape[0] == width && !has_input) return "--input-linear";
  return shape[1] == width && !flags.output_linear ? "--output-linear" : nullptr;
}

}  // namespace

std::string find_own_tensor(const Reading& reading, const char* flag, const std::string& name) {
  const std::string path = "." + reading.location.module, plain = plain_name(name);
  for (size_t dot = 0; dot != std::string::npos; dot = path.find('.', dot + 1)) {
    const std::string full = path.substr(1, dot) + plain;
    for (const std::string& tensor : {full + ".weight", full, full + ".pe"}) {
      if (reading.tensors.has(tensor)) return tensor;
    }
  }
  constexpr size_t kShown = 12;
  std::string others;
  size_t count = 0;
  for (const std::string& other : reading.tensors.names()) {
    if (other.starts_with(reading.location.stack) || other.ends_with(".bias") || is_unused(reading, other))
      continue;
    if (++count <= kShown)
      others.append(count == 1 ? ". Beside the layers, it has " : ", ").append(quote(without_weight(other)));
  }
  throw Error(flag, " names ", quote(name), ", which the checkpoint lacks", others);
}

std::optional<Weights> own_rows(const Reading& reading, const std::string& name) {
  const StoredTensor& tensor = reading.tensors.stored(name);
  const std::vector<size_t>& shape = tensor.shape();
  const size_t width = reading.model.config.width, rows = tensor.size() / width;
  if (rows == 0 || shape.empty() || shape.back() != width) return std::nullopt;
  if (rows != 1 && std::find(shape.begin(), shape.end() - 1, rows) == shape.end() - 1) return std::nullopt;
  return Weights{tensor, 0, rows, width};
}

Weights take_own_rows(Reading& reading, const char* flag, const std::string& name) {
  const std::optional<Weights> rows = own_rows(reading, name);
  if (!rows) {
    const size_t width = reading.model.config.width;
    throw Error(flag, " names ", quote(name), ", whose shape is not (N, ", width, "), (1, N, ", width,
                ") or (N, 1, ", width, ")");
  }
  reading.tensors.take(name, reading.tensors.shape(name));
  return *rows;
}

void refuse_own_leftovers(const Reading& reading) {
  if (wants_layers_alone(reading)) return;
  std::vector<std::string> left = reading.tensors.left_over();
  std::erase_if(left, [&](const std::string& name) { return is_unused(reading, name); });
  for (const std::string& name : left) {
    if (const char* flag = flag_for(reading, name)) {
      throw Error("the tensor ", quote(name),
                  " is left over, and the model's results would be wrong without it. ",
                  "It looks like one for ", flag, " ", quote(without_weight(name)));
    }
  }
  if (left.empty()) return;
  throw Error("the tensor ", quote(left.back()),
              " is left over, and no flag takes it: around the encoder, enc8 has ",
              "one embedding or linear layer, a class token, positions, pooling and one linear layer. ",
              layers_alone_hint(reading));
}

}  // namespace enc8::tools
