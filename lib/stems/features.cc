// Features that the caller has made, as DETR's encoder and nn.TransformerEncoder take them. A user's own
// model may project them, put a class token before them, and add positions.

#include <algorithm>

#include "nn/team.h"
#include "stems/added_positions.h"
#include "stems/stem.h"

namespace enc8::detail {
namespace {

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t channels, size_t width)
      : position(plan.memory.array<float>(width)),
        features{plan.memory.array<float>(plan.rows, channels), channels},
        projected{plan.memory.array<float>(channels != 0 ? plan.rows : 0, width), width} {}

  float* position;
  Rows<float> features, projected;  // if there is a projection
};

class FeatureStem final : public Stem {
 public:
  [[gnu::cold]] static const Stem* load(Loader& load, const schema::Model& file, Config& config) {
    FeatureStem stem;
    config.input = InputKind::kFeatures;
    stem.features_ = stem.width_ = config.width;
    config.positions = stem.needed_ = load.choice<PositionKind>(file.positions(), "the kind of positions");
    config.layout = stem.layout_ = load.choice<Layout>(file.layout(), "the layout");
    if (const schema::FeatureInput* from = file.input_as_FeatureInput()) stem.load_stage(load, *from, config);
    return load.memory().object(stem);
  }

  [[gnu::cold]] Result<Extent> check_shapes(const Inputs& inputs) const override {
    ENC8_TRY(refuse_ids(inputs));
    const Layout layout = inputs.layout == Layout::kDefault ? layout_ : inputs.layout;
    if (has_stage_ && layout == Layout::kDefault) {
      return fail(Code::kBadArgument,
                  "the order of src's axes is ambiguous: set the layout, or convert the model with "
                  "--batch-first or --sequence-first");
    }
    const bool batch_first = layout == Layout::kBatchFirst;
    const Shape& shape = inputs.src.shape;
    if (shape.rank != 3 || shape[2] != features_) {
      return fail(Code::kBadShape, "src has shape {}; expected ({}, {})", shape,
                  batch_first ? "batch, tokens" : "tokens, batch", features_);
    }
    Extent extent = batch_first ? Extent{shape[0], shape[1], Layout::kBatchFirst}
                                : Extent{shape[1], shape[0], Layout::kSequenceFirst};
    ENC8_TRY(has_stage_ ? refuse_pos(inputs) : check_pos(inputs, extent));
    ENC8_TRY(check_filled("src", inputs.src));
    if (max_tokens_ != 0 && extent.tokens > max_tokens_ - prefix_) {
      return fail(Code::kOverLimit, "src has {} tokens, and the model has positions for {}", extent.tokens,
                  max_tokens_ - prefix_);
    }
    extent.tokens += prefix_;
    return extent;
  }

  // Here and not with the shapes, because a caller may ask for the output's shape before it makes positions.
  Status check_values(const Inputs& inputs, const RowKernels&) const override {
    if (inputs.pos.given() || needed_ == PositionKind::kOptional) return {};
    return fail(Code::kBadArgument, "this model needs pos: it was trained with {}",
                needed_ == PositionKind::kSine2d ? "2-D sine positions, which sine_positions_2d makes"
                                                 : "learned 2-D positions, from its backbone");
  }

  Status check_token(const Inputs& inputs, const Extent& extent, Token token,
                     const RowKernels& kernels) const override {
    if (token.index < prefix_) return {};
    ENC8_TRY(check_finite("src", inputs.src, {features(inputs, extent, token), features_}, kernels));
    if (!inputs.pos.given()) return {};
    return check_finite("pos", inputs.pos, {layer_positions(inputs, extent)[token], width_}, kernels);
  }

  bool all_tokens_pass(const Inputs& inputs, const Team& team) const override {
    return team.for_each_index(team.size(), [&](size_t part, Worker& worker) {
      for (const std::span<const float> values : {inputs.src.values, inputs.pos.values}) {
        const size_t share = divide_up(values.size(), team.size());
        const std::span<const float> rest = values.subspan(std::min(part * share, values.size()));
        worker.expect_finite(0, worker.kernels.rows->all_finite(rest.data(), std::min(share, rest.size())));
      }
    });
  }

  TokenRows<const float> layer_positions(const Inputs& inputs, const Extent& extent) const override {
    if (!inputs.pos.given()) return {};
    const size_t batch = inputs.pos.shape == inputs.src.shape ? extent.batch : 1;
    return token_rows(inputs.pos.values.data(), {batch, extent.tokens, extent.layout}, width_);
  }

  bool may_overwrite_src() const override { return !has_stage_; }

  void embed(const Inputs& inputs, const Extent& extent, TokenTile tile, TokenRows<float> out,
             Worker& worker) const override {
    const RowKernels& rows = *worker.kernels.rows;
    const auto scratch = worker.scratch<Scratch>(projection_.inputs, width_);
    if (projection_.weights) {
      size_t count = 0;
      for (const Token token : tile.tokens) {
        if (token.index >= prefix_)
          std::copy_n(features(inputs, extent, token), features_, scratch.features[count++]);
      }
      rows.project(scratch.features, count, projection_, scratch.projected);
    }

    for (size_t i = 0, next = 0; i < tile.size(); ++i) {
      const Token token = tile[i];
      const float* x = class_token_;
      if (token.index >= prefix_)
        x = projection_.weights ? scratch.projected[next++] : features(inputs, extent, token);
      const float* position =
          token.index < unplaced_ ? nullptr : positions_.row(token.index - unplaced_, scratch.position);
      if (position) {
        rows.add(x, position, width_, out[token]);
      } else if (x != out[token]) {
        std::copy_n(x, width_, out[token]);
      }
      if (has_stage_) worker.expect_finite(i, rows.all_finite(out[token], width_));
    }
  }

 private:
  [[gnu::cold]] void load_stage(Loader& load, const schema::FeatureInput& from, Config& config) {
    config.feature_stage = has_stage_ = true;
    load.require(needed_ == PositionKind::kOptional, "the input stage", "cannot take pos");
    if (const schema::Dense* projection = from.projection()) {
      config.channels = features_ =
          load.size(projection->weights()->size() / width_, Config::kMaxHidden, "the number of features");
      projection_ = load_float_matrix(load, *projection, width_, features_, "the input's projection");
    }
    if (from.class_token()) {
      class_token_ = load.floats(from.class_token(), width_, 1, "the class token");
      config.prefix_tokens = prefix_ = 1;
      unplaced_ = from.positions_skip_class_token() ? 1 : 0;
    }
    positions_ = {load, from.positions(), from.sinusoid(), width_};
    config.max_tokens = max_tokens_ =
        from.positions() ? positions_.count() + unplaced_ : load_token_limit(load, from.max_tokens());
  }

  // Of a token that is not the class token.
  const float* features(const Inputs& inputs, Extent extent, Token token) const {
    extent.tokens -= prefix_;
    return token_rows(inputs.src.values.data(), extent, features_)[{token.sample, token.index - prefix_}];
  }

  Status check_pos(const Inputs& inputs, const Extent& extent) const {
    if (!inputs.pos.given()) return {};
    const Shape shared = Extent{1, extent.tokens, extent.layout}.shape(width_);
    if (inputs.pos.shape != inputs.src.shape && inputs.pos.shape != shared) {
      return fail(Code::kBadShape, "pos has shape {}; expected {} or {}", inputs.pos.shape, inputs.src.shape,
                  shared);
    }
    return check_count("pos", inputs.pos);
  }

  size_t features_ = 0, width_ = 0;  // of a row of `src`, and of the model
  PositionKind needed_ = PositionKind::kOptional;
  Layout layout_ = Layout::kDefault;

  // Without a stage, the features are the first residual stream as they are.
  bool has_stage_ = false;
  FloatMatrix projection_;
  const float* class_token_ = nullptr;
  AddedPositions positions_;
  uint32_t prefix_ = 0;    // tokens before those of `src`
  uint32_t unplaced_ = 0;  // tokens before the one with position 0
  size_t max_tokens_ = 0;
};

void plan_scratch(const ScratchPlan& plan, const Config& config) {
  static_cast<void>(Scratch(plan, config.channels, config.width));
}

}  // namespace

extern const StemType kFeatureStem = {FeatureStem::load, plan_scratch};

}  // namespace enc8::detail
