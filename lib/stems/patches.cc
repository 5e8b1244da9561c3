// Pixels, as ViT takes them: some learned tokens, then each square patch projected, plus positions.

#include <algorithm>
#include <array>
#include <cmath>

#include "format/preparation.h"
#include "nn/load.h"
#include "stems/patch_row.h"
#include "stems/stem.h"

namespace enc8::detail {
namespace {

struct QuantizedScratch {
  QuantizedScratch(const ScratchPlan& plan, size_t channels, size_t patch_values, size_t width)
      : linear(plan, patch_row::length(patch_values)),
        row(plan.memory.padded_row<float>(patch_row::length(patch_values))),
        means{plan.memory.array<float>(channels, plan.rows), channels},
        projected(plan.memory.padded_rows<float>(plan.rows, width)) {}

  LinearScratch linear;
  float* row;
  Rows<float> means;
  Rows<float> projected;
};

struct FloatScratch {
  FloatScratch(const ScratchPlan& plan, size_t patch_values, size_t width)
      : patches(plan.memory.padded_rows<float>(plan.rows, patch_values)),
        projected(plan.memory.padded_rows<float>(plan.rows, width)) {}

  Rows<float> patches;
  Rows<float> projected;
};

// The tokens of a tile that are patches.
struct PatchList {
  std::array<Token, TokenTile::kMaxSize> tokens;
  size_t count = 0;
};

float take_out_mean(std::span<float> values) {
  std::array<float, 16> sums = {};  // kept apart, so that the loop vectorizes
  size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size()) {
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += values[i + j];
  }
  float sum = 0;
  for (; i < values.size(); ++i) sum += values[i];
  for (const float part : sums) sum += part;
  const float mean = sum / static_cast<float>(values.size());
  for (float& value : values) value -= mean;
  return mean;
}

size_t values_in_patch(const Config& config) {
  return config.channels * config.patch_size * config.patch_size;
}

class PatchStem final : public Stem {
 public:
  [[gnu::cold]] static const Stem* load(Loader& load, const schema::Model& file, Config& config) {
    constexpr size_t kMaxSide = 8192, kMaxPatchSide = 256;
    const schema::PatchInput& from = *file.input_as_PatchInput();
    PatchStem stem;
    config.input = InputKind::kPixels;
    config.channels = stem.channels_ = load.size(from.channels(), 64, "the number of channels");
    config.image_height = stem.height_ = load.size(from.image_height(), kMaxSide, "the image's height");
    config.image_width = stem.width_ = load.size(from.image_width(), kMaxSide, "the image's width");
    config.patch_size = stem.side_ =
        load.size(from.patch_size(), std::min({stem.height_, stem.width_, kMaxPatchSide}), "the patch size");
    stem.model_width_ = config.width;
    stem.patch_values_ = values_in_patch(config);

    stem.load_projection(load, from);
    config.prefix_tokens = stem.prefix_.count = from.prefix_tokens()->size() / config.width;
    stem.prefix_.rows = {
        load.floats(from.prefix_tokens(), stem.prefix_.count, config.width, "the class token"), config.width};
    stem.positions_ = load_embeddings(load, from.positions(), config.width, "the position table");
    config.max_tokens = stem.positions_.count;
    load.require(
        config.max_tokens == (stem.height_ / stem.side_) * (stem.width_ / stem.side_) + stem.prefix_.count,
        "the position table", "does not match the number of patches");
    if (from.norm())
      stem.norm_ = load_norm(load, *from.norm(), config.width, config.epsilon, "the patches' norm");
    verify_preparation(load, from);
    return load.memory().object(stem);
  }

  [[gnu::cold]] Result<Extent> check_shapes(const Inputs& inputs) const override {
    ENC8_TRY(refuse_ids(inputs));
    ENC8_TRY(refuse_pos(inputs));
    const Shape& shape = inputs.src.shape;
    if (shape != Shape{shape[0], channels_, height_, width_}) {
      return fail(Code::kBadShape, "src has shape {}; expected pixels of shape (batch, {}, {}, {})", shape,
                  channels_, height_, width_);
    }
    ENC8_TRY(check_filled("src", inputs.src));
    return Extent{shape[0], positions_.count};
  }

  Status check_values(const Inputs& inputs, const RowKernels& kernels) const override {
    return check_finite("src", inputs.src, inputs.src.values, kernels);
  }

  void embed(const Inputs& inputs, const Extent&, TokenTile tile, TokenRows<float> out,
             Worker& worker) const override {
    PatchList patches;
    for (const Token token : tile.tokens) {
      if (token.index >= prefix_.count) patches.tokens[patches.count++] = token;
    }
    const float* images = inputs.src.values.data();
    const Rows<float> projected = float_projection_.weights ? project_in_float(images, patches, worker)
                                                            : project(images, patches, worker);

    const RowKernels& rows = *worker.kernels.rows;
    for (size_t i = 0, next = 0; i < tile.size(); ++i) {
      const size_t index = tile[i].index;
      const float* embedding = index < prefix_.count ? prefix_.rows[index] : projected[next++];
      float* x = out[tile[i]];
      rows.add(embedding, positions_.rows[index], model_width_, x);
      worker.expect_finite(
          i, norm_.weight ? rows.normalize(x, nullptr, norm_, model_width_, x) : std::isfinite(x[0]));
    }
  }

 private:
  [[gnu::cold]] void load_projection(Loader& load, const schema::PatchInput& from) {
    constexpr const char* kName = "the patch projection";
    if (from.projection()) {
      float_projection_ = load_float_matrix(load, *from.projection(), model_width_, patch_values_, kName);
    } else if (from.quantized_projection() && patch_row::fits(patch_values_)) {
      projection_ = load_linear(load, *from.quantized_projection(), model_width_,
                                patch_row::length(patch_values_), kName);
      mean_weights_ = {load.floats(from.mean_weights(), channels_, model_width_, kName), model_width_};
    } else {
      load.require(false, kName, "is missing, or too large for int8");
    }
  }

  Rows<float> project(const float* images, const PatchList& patches, Worker& worker) const {
    const auto scratch = worker.scratch<QuantizedScratch>(channels_, patch_values_, model_width_);
    std::fill_n(scratch.row, projection_.matrix.inputs, 0.0f);
    const auto row_of = [&](size_t i) {
      gather_patch(images, patches.tokens[i], scratch.row);
      for (size_t channel = 0; channel < channels_; ++channel)
        scratch.means[i][channel] = take_out_mean({scratch.row + channel * side_ * side_, side_ * side_});
      return scratch.row;
    };
    if (patches.count != 0)
      project_rows(projection_, row_of, patches.count, scratch.projected, scratch.linear, worker);
    for (size_t i = 0; i < patches.count; ++i) {
      float* out = scratch.projected[i];
      for (size_t channel = 0; channel < channels_; ++channel) {
        const float mean = scratch.means[i][channel];
        std::transform(out, out + model_width_, mean_weights_[channel], out,
                       [mean](float sum, float weight) { return sum + mean * weight; });
      }
    }
    return scratch.projected;
  }

  Rows<float> project_in_float(const float* images, const PatchList& patches, Worker& worker) const {
    const auto scratch = worker.scratch<FloatScratch>(patch_values_, model_width_);
    for (size_t i = 0; i < patches.count; ++i) gather_patch(images, patches.tokens[i], scratch.patches[i]);
    worker.kernels.rows->project(scratch.patches, patches.count, float_projection_, scratch.projected);
    return scratch.projected;
  }

  void gather_patch(const float* images, Token token, float* out) const {
    const size_t patch = token.index - prefix_.count, across = width_ / side_;
    for (size_t channel = 0; channel < channels_; ++channel) {
      const size_t top = (token.sample * channels_ + channel) * height_ + patch / across * side_;
      for (size_t y = top; y < top + side_; ++y) {
        out = std::copy_n(images + y * width_ + patch % across * side_, side_, out);
      }
    }
  }

  size_t channels_ = 0, height_ = 0, width_ = 0;  // of an image
  size_t side_ = 0, patch_values_ = 0;
  size_t model_width_ = 0;
  Linear projection_;
  Rows<const float> mean_weights_;
  FloatMatrix float_projection_;  // in their place, for format 1 and for huge patches
  Embeddings prefix_, positions_;
  Norm norm_;
};

void plan_quantized_patches(const ScratchPlan& plan, const Config& config) {
  static_cast<void>(QuantizedScratch(plan, config.channels, values_in_patch(config), config.width));
}

void plan_float_patches(const ScratchPlan& plan, const Config& config) {
  static_cast<void>(FloatScratch(plan, values_in_patch(config), config.width));
}

}  // namespace

extern const StemType kPatchStem = {PatchStem::load, plan_quantized_patches};
extern const StemType kFloatPatchStem = {PatchStem::load, plan_float_patches};

}  // namespace enc8::detail
