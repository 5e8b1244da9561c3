#pragma once

// What a ResNet's weights cannot tell.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "import/reading.h"

namespace enc8::tools {

// Whose code the checkpoint ran. torchvision and timm share their tensors' names.
enum class ResNetLibrary { kTorchvision, kTimm, kTransformers };

struct ResNetSettings {
  ResNetLibrary library = ResNetLibrary::kTorchvision;
  std::string origin = "the weights";
  // Where these are not stated, the weights decide.
  std::vector<size_t> depths;  // the blocks of each stage
  std::optional<bool> bottleneck;
  std::optional<size_t> stages;  // how many of them run

  // Stages that would pass this stride dilate instead. DC5 is 16.
  std::optional<size_t> output_stride;
  bool downsample_in_first_stage = false;
  bool downsample_in_bottleneck = false;  // in its first 1 x 1 convolution, and not the 3 x 3
};

// Neither the flags nor the checkpoint say whether it is DC5, and a guess would give wrong boxes.
struct UnknownDilation : Error {
  using Error::Error;
};

// Refuses a backbone that the config or `args` name, unless it is a plain ResNet.
ResNetSettings read_resnet_settings(Reading& reading, bool has_names_of_transformers);

}  // namespace enc8::tools
