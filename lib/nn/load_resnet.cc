#include "nn/load_resnet.h"

#include <algorithm>

#include "nn/load.h"

namespace enc8::detail {
namespace {

// Nine times as many inputs are within Config::kMaxHidden, so no int32 sum overflows.
constexpr size_t kMaxChannels = 3584;
constexpr size_t kMaxBlocks = 1024;
constexpr size_t kMaxDilation = 16;

size_t load_channels(Loader& load, size_t channels, const char* name) {
  load.require(channels % kChannelGroup == 0, name, "has channels that are not a multiple of 64");
  return load.size(channels, kMaxChannels, name);
}

Linear load_product(Loader& load, const schema::Linear& from, size_t outputs, size_t inputs, bool rectified,
                    const char* name) {
  load.require(from.panels() && !from.gains(), name, "has a product of another kind");
  return {.matrix = load.matrix(from, outputs, inputs, rectified, name)};
}

Convolution load_convolution(Loader& load, const schema::Convolution& from, size_t inputs, const char* name) {
  load.require(from.kernel() == 1 || from.kernel() == 3, name, "has a kernel that is neither 1 nor 3");
  const ConvolutionShape shape = {.inputs = inputs,
                                  .outputs = load_channels(load, from.outputs(), name),
                                  .kernel = load.size(from.kernel(), 3, "a kernel"),
                                  .stride = load.size(from.stride(), 2, "a stride"),
                                  .dilation = load.size(from.dilation(), kMaxDilation, "a dilation")};
  const bool winograd = shape.winograd();
  const size_t count = winograd ? shape.outputs / kChannelGroup * kWinogradPoints : 1;
  load.require(from.products()->size() == count, name, "has the wrong number of products");
  return {shape, load.memory().objects(load.status() ? count : 0, [&](size_t i) {
            const schema::Linear& product = *from.products()->Get(static_cast<flatbuffers::uoffset_t>(i));
            load.require(same_width(product, *from.products()->Get(0)), name, "mixes 7 and 8 bits");
            return load_product(load, product, winograd ? kChannelGroup : shape.outputs, shape.depth(),
                                !winograd, name);
          })};
}

ResidualBlock load_block(Loader& load, const schema::ResidualBlock& from, size_t inputs) {
  ResidualBlock block;
  block.first = load_convolution(load, *from.first(), inputs, "a block's first convolution");
  block.second = load_convolution(load, *from.second(), block.first.outputs, "a block's second convolution");
  if (from.third()) {
    block.third = load_convolution(load, *from.third(), block.second.outputs, "a block's third convolution");
    load.require(block.third->pointwise() && block.third->stride == 1, "a block's third convolution",
                 "is not 1 x 1 with stride 1");
  }
  if (from.shortcut())
    block.shortcut = load_convolution(load, *from.shortcut(), inputs, "a block's shortcut");

  const ConvolutionShape shortcut = block.shortcut ? *block.shortcut : ConvolutionShape{inputs, inputs};
  load.require(shortcut.pointwise() && shortcut.outputs == block.outputs() &&
                   shortcut.stride == block.first.stride * block.second.stride,
               "a block's shortcut", "does not fit its convolutions");
  if (block.shortcut && load.status()) {
    load.require(same_width(*from.shortcut()->products()->Get(0), *from.first()->products()->Get(0)),
                 "a block", "mixes 7 and 8 bits");
  }
  return block;
}

ResNetStem load_stem(Loader& load, const schema::ResNet& from) {
  ResNetStem stem = {.outputs = load_channels(load, from.stem_outputs(), "the backbone's stem")};
  load.require(!from.stem()->corrections(), "the backbone's stem", "is not in 8 bits");
  stem.linear =
      load_product(load, *from.stem(), stem.outputs, ResNetStem::kDepth, true, "the backbone's stem");
  load.require(from.mean()->size() == stem.mean.size(), "the mean colour", "does not have three channels");
  if (load.status()) std::ranges::copy(view(from.mean()), stem.mean.begin());
  return stem;
}

}  // namespace

ResNet load_resnet(Loader& load, const schema::ResNet& from, size_t width, BlockObserver* observer) {
  ResNet resnet = {.stem = load_stem(load, from)};
  size_t channels = resnet.stem.outputs;
  const size_t blocks = load.size(from.blocks()->size(), kMaxBlocks, "the number of residual blocks");
  resnet.blocks = load.memory().objects(load.status() ? blocks : 0, [&](size_t i) {
    const ResidualBlock block =
        load_block(load, *from.blocks()->Get(static_cast<flatbuffers::uoffset_t>(i)), channels);
    channels = block.outputs();
    if (observer) observer->add(block);
    return block;
  });
  resnet.projection = {{channels, width}, load.memory().objects(1, [&](size_t) {
                         return load_product(load, *from.projection(), width, channels, true,
                                             "the backbone's projection");
                       })};
  return resnet;
}

}  // namespace enc8::detail
