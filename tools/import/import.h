#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "import/float_model.h"

namespace enc8::tools {

struct Checkpoint;

// What weights cannot tell.
struct LayerSettings {
  std::optional<size_t> heads;
  std::optional<std::string> norm;  // "pre" or "post"
  std::optional<std::string> activation;
  std::optional<double> epsilon;
};

// What the forward() of a user's own model does around its nn.TransformerEncoder. Most name a
// module or a tensor.
struct OwnModelFlags {
  bool any() const {
    return embedding || input_linear || input_scale || positions || class_token || class_position ||
           output_linear;
  }

  std::optional<std::string> embedding, input_linear;
  std::optional<std::string> input_scale;  // "sqrt" or a number
  std::optional<std::string> positions;    // may be "sinusoid"
  std::optional<std::string> class_token;
  std::optional<std::string> class_position;  // "first" or "none"
  std::optional<std::string> output_linear;
};

struct ImportFlags {
  LayerSettings given;     // the user's; one that contradicts the checkpoint is refused
  LayerSettings fallback;  // these count only where nothing else speaks
  std::string fallback_family;
  std::optional<std::string> prefix;
  std::optional<std::string> family;
  std::optional<std::string> pooling;  // "mean", "max", "first", "last" or "none"
  bool encoder_only = false;           // of DETR; its other parts are then not looked at
  std::optional<bool> dc5;             // whether DETR's backbone dilates its last stage
  Layout layout = Layout::kDefault;    // of features
  OwnModelFlags own = {};
};

// What ImportFlags::family may be.
std::vector<std::string> family_names();

// Throws Error for anything that the model would not compute as the checkpoint's own library does. With
// `in_memory`, those are the tensors, and `checkpoint` gives only their settings.
FloatModel import_model(const std::filesystem::path& checkpoint, const ImportFlags& flags,
                        const Checkpoint* in_memory = nullptr);

}  // namespace enc8::tools
