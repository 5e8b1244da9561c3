// Pixels, as ViT takes them: a class token, then each square patch projected, plus positions.

#include <algorithm>

#include "format/preparation.h"
#include "nn/load.h"
#include "stems/stem.h"

namespace enc8::detail {
namespace {

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t patch_values, size_t width)
      : patches(plan.memory.padded_rows<float>(plan.rows, patch_values)),
        projected(plan.memory.padded_rows<float>(plan.rows, width)) {}

  Rows<float> patches;
  Rows<float> projected;
};

size_t values_in_patch(const Config& config) {
  return config.channels * config.patch_size * config.patch_size;
}

class PatchStem final : public Stem {
 public:
  static const Stem* load(Loader& load, const schema::Model& file, Config& config) {
    constexpr size_t kMaxSide = 8192, kMaxPatchSide = 256;
    const schema::PatchInput& from = *file.input_as_PatchInput();
    PatchStem stem;
    config.input = InputKind::kPixels;
    config.channels = stem.channels_ = load.size(from.channels(), 64, "the number of channels");
    config.image_height = stem.height_ = load.size(from.image_height(), kMaxSide, "the image's height");
    config.image_width = stem.width_ = load.size(from.image_width(), kMaxSide, "the image's width");
    config.patch_size = stem.side_ =
        load.size(from.patch_size(), std::min({stem.height_, stem.width_, kMaxPatchSide}), "the patch size");

    stem.projection_ = load_float_matrix(load, *from.projection(), config.width, values_in_patch(config),
                                         "the patch projection");
    stem.class_token_ = load.floats(from.class_token(), config.width, 1, "the class token");
    stem.positions_ = load_embeddings(load, from.positions(), config.width, "the position table");
    config.max_tokens = stem.positions_.count;
    load.require(config.max_tokens == (stem.height_ / stem.side_) * (stem.width_ / stem.side_) + 1,
                 "the position table", "does not match the number of patches");
    verify_preparation(load, from);
    return load.memory().object(stem);
  }

  Result<Extent> check_shapes(const Inputs& inputs) const override {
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
    const RowKernels& rows = *worker.kernels.rows;
    const auto scratch = worker.scratch<Scratch>(projection_.inputs, projection_.outputs);
    size_t patches = 0;
    for (const Token token : tile.tokens) {
      if (token.index != 0) gather_patch(inputs.src.values.data(), token, scratch.patches[patches++]);
    }
    rows.project(scratch.patches, patches, projection_, scratch.projected);

    patches = 0;
    for (const Token token : tile.tokens) {
      const float* embedding = token.index == 0 ? class_token_ : scratch.projected[patches++];
      rows.add(embedding, positions_.rows[token.index], projection_.outputs, out[token]);
    }
  }

 private:
  void gather_patch(const float* images, Token token, float* out) const {
    const size_t patch = token.index - 1, across = width_ / side_;
    for (size_t channel = 0; channel < channels_; ++channel) {
      const size_t top = (token.sample * channels_ + channel) * height_ + patch / across * side_;
      for (size_t y = top; y < top + side_; ++y) {
        out = std::copy_n(images + y * width_ + patch % across * side_, side_, out);
      }
    }
  }

  size_t channels_ = 0, height_ = 0, width_ = 0;  // of an image
  size_t side_ = 0;                               // of a patch
  FloatMatrix projection_;
  const float* class_token_ = nullptr;
  Embeddings positions_;
};

void plan_scratch(const ScratchPlan& plan, const Config& config) {
  static_cast<void>(Scratch(plan, values_in_patch(config), config.width));
}

}  // namespace

extern const StemType kPatchStem = {PatchStem::load, plan_scratch};

}  // namespace enc8::detail
