// Each kind of convolution by itself, against its definition.

#include "nn/convolution.h"

#include "checkpoint/checkpoint.h"
#include "convert/quantized_convolution.h"
#include "io/scratch.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using namespace detail;

constexpr size_t kInputs = 64, kOutputs = 128;

// With a batch norm that only adds `bias`.
tools::FloatConvolution float_convolution(const ConvolutionShape& shape, const std::vector<float>& weights,
                                          const std::vector<float>& bias) {
  const Scratch folder;  // the mapping outlives it
  write_safetensors(folder / "model.safetensors", {{"weight", {{weights.size()}, weights}},
                                                   {"bias", {{kOutputs}, bias}},
                                                   {"ones", {{kOutputs}, std::vector<float>(kOutputs, 1)}}});
  const auto tensors = tools::Checkpoint::open(folder / "model.safetensors").tensors;
  const auto rows = [&](const char* name) {
    return tools::Weights{tensors.at(name), 0, kOutputs, tensors.at(name).size() / kOutputs};
  };
  return {rows("weight"),
          shape.kernel,
          shape.stride,
          shape.dilation,
          {rows("ones"), rows("bias"), {.rows = kOutputs, .columns = 1}, rows("ones"), 0}};
}

std::vector<float> by_definition(const ConvolutionShape& shape, const std::vector<float>& weights,
                                 const std::vector<float>& bias, const std::vector<float>& input,
                                 GridSize size) {
  const size_t kernel = shape.kernel, margin = kernel / 2 * shape.dilation;
  std::vector<float> out;
  for (size_t top = 0; top < size.height; top += shape.stride) {
    for (size_t left = 0; left < size.width; left += shape.stride) {
      out.insert(out.end(), bias.begin(), bias.end());
      for (size_t tap = 0; tap < kernel * kernel; ++tap) {
        const size_t y = top + tap / kernel * shape.dilation - margin,
                     x = left + tap % kernel * shape.dilation - margin;
        if (y >= size.height || x >= size.width) continue;
        for (size_t i = 0; i < kOutputs * kInputs; ++i) {
          out[out.size() - kOutputs + i / kInputs] +=
              weights[i * kernel * kernel + tap] * input[(y * size.width + x) * kInputs + i % kInputs];
        }
      }
    }
  }
  return out;
}

TEST_CASE("Every pixel of a convolution is within 30 dB of its definition") {
  const auto [kernel, stride, dilation, size] =
      GENERATE(table<size_t, size_t, size_t, GridSize>({{1, 1, 1, {11, 12}},
                                                        {1, 2, 1, {5, 6}},
                                                        {3, 1, 1, {11, 12}},
                                                        {3, 1, 1, {1, 1}},
                                                        {3, 1, 2, {5, 7}},
                                                        {3, 1, 4, {3, 10}},
                                                        {3, 2, 1, {7, 6}},
                                                        {3, 2, 2, {5, 4}}}));
  CAPTURE(kernel, stride, dilation, size.height, size.width);
  const ConvolutionShape shape = {kInputs, kOutputs, kernel, stride, dilation};
  Random random;
  const std::vector<float> weights = random.normal(kOutputs * kInputs * kernel * kernel),
                           bias = random.normal(kOutputs, 4);
  std::vector<float> values = random.normal(size.cells() * kInputs);
  for (float& value : values) value = std::max(value, 0.0f);
  const std::vector<float> expected = by_definition(shape, weights, bias, values, size);
  const auto products = tools::quantize_convolution(float_convolution(shape, weights, bias), 8);

  for (const Isa isa : supported_isas()) {
    INFO("on " << isa_name(isa));
    const KernelSet& kernels = kernels_for(isa);
    const Guarded<std::byte> buffer(size_t{1} << 20);
    MemoryPlan memory(buffer.span());
    std::vector<Linear> linears;
    for (const tools::QuantizedLinear& each : products) {
      auto* panels = memory.array<std::byte>(kernels.gemm->packing.bytes(each.outputs, each.inputs));
      const PlainMatrix plain = {each.weights.data(), each.scales.data(), each.bias.data(), each.outputs,
                                 each.inputs};
      linears.push_back({.matrix = pack(kernels.gemm->packing, plain, panels)});
    }
    Worker worker = {kernels, 0};
    FeatureMap input(memory, size, kInputs);
    input.round_for(kernels, false);
    std::vector<float> copy = values;
    Rectifier(worker, kInputs, false)({copy.data(), kInputs}, size.cells(), input.pixels);

    const ConvolutionScratch scratch({memory, kernels, 0}, shape);
    const Rows<float> rows = memory.padded_rows<float>(PixelTile::kMaxSize, kOutputs);
    const PixelTiling tiling(shape, size.strided(stride), 1);
    std::vector<float> out(expected.size());
    for (size_t index = 0; index < tiling.tiles; ++index) {
      const PixelTile tile = convolve_tile({shape, linears}, input, tiling, index, rows, scratch, worker);
      for (size_t i = 0; i < tile.size; ++i)
        std::copy_n(rows[i], kOutputs, &out.at(tile.indices.at(i) * kOutputs));
    }
    for (size_t first = 0; first < out.size(); first += kOutputs) {
      const auto pixel = [&](const std::vector<float>& all) {
        return std::span(all).subspan(first, kOutputs);
      };
      REQUIRE(tools::measure_accuracy(pixel(out), pixel(expected), kOutputs).median_snr >= 30);
    }
  }
}

}  // namespace
}  // namespace enc8::testing
