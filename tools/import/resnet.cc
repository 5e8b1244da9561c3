#include "import/resnet.h"

#include <algorithm>

#include "import/resnet_settings.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

struct ConvolutionNames {
  std::string convolution, norm;
};

// As torchvision and timm spell them, or as transformers does. Indices count from zero.
struct ResNetNames {
  ConvolutionNames stem() const {
    return of_transformers ? unit(root + "embedder.embedder.")
                           : ConvolutionNames{root + "conv1", root + "bn1"};
  }
  std::string stage(size_t index) const {
    return of_transformers ? root + "encoder.stages." + std::to_string(index) + ".layers."
                           : root + "layer" + std::to_string(index + 1) + ".";
  }
  std::string block(size_t stage_index, size_t index) const {
    return stage(stage_index) + std::to_string(index) + ".";
  }
  ConvolutionNames convolution(const std::string& block, size_t index) const {
    if (of_transformers) return unit(block + "layer." + std::to_string(index) + ".");
    return {block + "conv" + std::to_string(index + 1), block + "bn" + std::to_string(index + 1)};
  }
  ConvolutionNames shortcut(const std::string& block) const {
    return of_transformers ? unit(block + "shortcut.")
                           : ConvolutionNames{block + "downsample.0", block + "downsample.1"};
  }
  static ConvolutionNames unit(const std::string& module) {
    return {module + "convolution", module + "normalization"};
  }

  std::string root;
  bool of_transformers = false;
};

[[noreturn]] void refuse_variant(const std::string& tensor, std::string_view variant) {
  throw Error("the tensor ", quote(tensor), " belongs to ", variant,
              ", and enc8 implements only the plain ResNet as a backbone");
}

std::optional<ResNetNames> find_resnet(const Tensors& tensors, const std::string& backbone,
                                       std::string_view modules) {
  for (const std::string& module : alternatives(modules)) {
    for (const bool of_transformers : {false, true}) {
      ResNetNames names = {backbone + module + ".", of_transformers};
      if (tensors.has_any_under(names.stage(0))) return names;
    }
  }
  return std::nullopt;
}

// These would otherwise be reported as a missing tensor, which is the less helpful message.
void refuse_known_variants(const Tensors& tensors, const std::string& root) {
  for (const std::string& name : tensors.names(root)) {
    if (name.starts_with(root + "conv1.0.")) refuse_variant(name, "the deep stem of ResNet-C or ResNet-D");
    if (matches(name, "*.downsample.2.*")) refuse_variant(name, "the pooling shortcut of ResNet-D");
    if (matches(name, "*.se.*")) refuse_variant(name, "the channel attention of SE-ResNet or ECA-ResNet");
  }
}

// The blocks of each stage. A gap in the numbering ends the count, and what follows it is refused later.
std::vector<size_t> count_blocks(const Tensors& tensors, const ResNetNames& names) {
  std::vector<size_t> depths;
  for (size_t stage = 0; tensors.has_any_under(names.stage(stage)); ++stage) {
    size_t depth = 1;
    while (tensors.has_any_under(names.block(stage, depth))) ++depth;
    depths.push_back(depth);
  }
  return depths;
}

std::string describe(const std::vector<size_t>& depths, bool bottleneck) {
  std::string text;
  for (const size_t depth : depths) text += (text.empty() ? "" : "+") + std::to_string(depth);
  return text + (bottleneck ? " bottleneck blocks" : " basic blocks");
}

// How a block moves over its input. The first block of a dilated stage starts with the dilation of the stage
// before.
struct Steps {
  size_t stride = 1, first_dilation = 1, dilation = 1;
};

class ResNetReader {
 public:
  ResNetReader(Tensors& tensors, const ResNetNames& names, const ResNetSettings& settings)
      : tensors_(tensors),
        names_(names),
        settings_(settings),
        bottleneck_(tensors.has(names.convolution(names.block(0, 0), 2).convolution + ".weight")) {}

  bool bottleneck() const { return bottleneck_; }

  void read(const std::vector<size_t>& depths, FloatDetector& detector) {
    detector.stem = take(names_.stem(), {Tensors::kAny, 3}, {.kernel = 7, .stride = 2});
    size_t channels = detector.stem.outputs(), total_stride = 4, dilation = 1;
    for (size_t stage = 0; stage < depths.size(); ++stage) {
      Steps steps = {stage > 0 || settings_.downsample_in_first_stage ? 2U : 1U, dilation, dilation};
      if (settings_.output_stride && total_stride >= *settings_.output_stride)
        steps = {1, dilation, dilation * steps.stride};
      total_stride *= steps.stride;
      dilation = steps.dilation;
      for (size_t i = 0; i < depths[stage]; ++i) {
        detector.blocks.push_back(take_block(names_.block(stage, i), channels, steps));
        channels = detector.blocks.back().convolutions.back().outputs();
        steps = {1, dilation, dilation};
      }
    }
  }

 private:
  struct Channels {
    size_t outputs, inputs;
  };

  FloatConvolution take(const ConvolutionNames& names, Channels channels, FloatConvolution convolution) {
    const std::string weight = names.convolution + ".weight";
    const std::vector<size_t>& shape = tensors_.shape(weight);
    if (convolution.kernel == 3 && shape.size() == 4 && shape[1] != 0 && shape[1] < channels.inputs &&
        channels.inputs % shape[1] == 0)
      refuse_variant(weight, "a grouped convolution, as in ResNeXt");
    convolution.weight =
        tensors_.take(weight, {channels.outputs, channels.inputs, convolution.kernel, convolution.kernel});
    const auto vector = [&](const char* name) {
      return tensors_.take(names.norm + name, {convolution.outputs()});
    };
    convolution.norm = {vector(".weight"), vector(".bias"), vector(".running_mean"), vector(".running_var")};
    return convolution;
  }

  // All three libraries agree on a bottleneck. Only timm dilates a basic block.
  std::vector<FloatConvolution> layout(const Steps& steps) const {
    if (bottleneck_) {
      const bool early = settings_.downsample_in_bottleneck;
      return {{.kernel = 1, .stride = early ? steps.stride : 1},
              {.kernel = 3, .stride = early ? 1 : steps.stride, .dilation = steps.first_dilation},
              {.kernel = 1}};
    }
    if (steps.dilation > 1 && settings_.library != ResNetLibrary::kTimm)
      throw Error("the backbone is dilated and has basic blocks, which torchvision's ResNet cannot run");
    return {{.kernel = 3, .stride = steps.stride, .dilation = steps.first_dilation},
            {.kernel = 3, .dilation = steps.dilation}};
  }

  FloatResidualBlock take_block(const std::string& prefix, size_t inputs, const Steps& steps) {
    FloatResidualBlock block = {layout(steps)};
    size_t channels = inputs;
    for (size_t i = 0; i < block.convolutions.size(); ++i) {
      block.convolutions[i] =
          take(names_.convolution(prefix, i), {Tensors::kAny, channels}, block.convolutions[i]);
      channels = block.convolutions[i].outputs();
    }
    const ConvolutionNames shortcut = names_.shortcut(prefix);
    if (channels != inputs || steps.stride != 1 || tensors_.has(shortcut.convolution + ".weight"))
      block.shortcut = take(shortcut, {channels, inputs}, {.kernel = 1, .stride = steps.stride});
    return block;
  }

  Tensors& tensors_;
  const ResNetNames& names_;
  const ResNetSettings& settings_;
  bool bottleneck_;
};

// Harmless are a batch norm's counter, ImageNet's classifier, and the stages after the one that DETR takes.
void refuse_left_over(const Tensors& tensors, const ResNetNames& names, size_t stages_run, size_t stages) {
  for (const std::string& name : tensors.left_over(names.root)) {
    bool harmless = name.ends_with(".num_batches_tracked") || name.starts_with(names.root + "fc.");
    for (size_t stage = stages_run; stage < stages; ++stage) harmless |= name.starts_with(names.stage(stage));
    if (!harmless) refuse_variant(name, "some variant of the ResNet");
  }
}

}  // namespace

std::string read_resnet(Reading& reading, const std::string& backbone, std::string_view modules,
                        FloatDetector& detector) {
  Tensors& tensors = reading.tensors;
  const std::optional<ResNetNames> found = find_resnet(tensors, backbone, modules);
  const ResNetSettings settings = read_resnet_settings(reading, found && found->of_transformers);
  if (!found) refuse_variant(tensors.names(backbone).front(), "another backbone");
  const ResNetNames& names = *found;
  if (names.of_transformers != (settings.library == ResNetLibrary::kTransformers)) {
    throw Error("the backbone's tensors have the names of ", names.of_transformers ? "transformers" : "timm",
                ", but config.json describes a ResNet of ", names.of_transformers ? "timm" : "transformers");
  }
  refuse_known_variants(tensors, names.root);

  ResNetReader reader(tensors, names, settings);
  std::vector<size_t> depths = count_blocks(tensors, names), stated = settings.depths;
  const size_t stages = depths.size();
  if (stated.empty()) stated = depths;
  // timm drops the stages after the last output, and transformers keeps them.
  const size_t stages_run = settings.stages.value_or(stated.size());
  depths.resize(std::min(stages_run, stages));
  stated.resize(stages_run);
  const std::string blocks = describe(depths, reader.bottleneck());
  if (const std::string expected = describe(stated, settings.bottleneck.value_or(reader.bottleneck()));
      expected != blocks)
    throw Error(settings.origin, " means a ResNet of ", expected, ", but the weights have ", blocks);

  reader.read(depths, detector);
  refuse_left_over(tensors, names, stages_run, stages);
  reading.report("backbone", "ResNet of " + blocks, settings.origin);
  return names.root;
}

}  // namespace enc8::tools
