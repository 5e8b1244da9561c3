// Features that the caller has made, as DETR's encoder and nn.TransformerEncoder take them.

#include <algorithm>

#include "stems/stem.h"

namespace enc8::detail {
namespace {

class FeatureStem final : public Stem {
 public:
  static const Stem* load(Loader& load, const schema::Model& file, Config& config) {
    config.input = InputKind::kFeatures;
    config.positions = load.choice<PositionKind>(file.positions(), "the kind of positions");
    config.layout = load.choice<Layout>(file.layout(), "the layout");
    return load.memory().object(FeatureStem(config));
  }

  Result<Extent> check_shapes(const Inputs& inputs) const override {
    ENC8_TRY(refuse_ids(inputs));
    const bool batch_first =
        (inputs.layout == Layout::kDefault ? layout_ : inputs.layout) == Layout::kBatchFirst;
    const Shape& shape = inputs.src.shape;
    if (shape.rank != 3 || shape[2] != width_) {
      return fail(Code::kBadShape, "src has shape {}; expected ({}, {})", shape,
                  batch_first ? "batch, tokens" : "tokens, batch", width_);
    }
    const Extent extent = batch_first ? Extent{shape[0], shape[1], Layout::kBatchFirst}
                                      : Extent{shape[1], shape[0], Layout::kSequenceFirst};
    ENC8_TRY(check_pos(inputs, extent));
    ENC8_TRY(check_filled("src", inputs.src));
    return extent;
  }

  // Here and not with the shapes, because a caller may ask for the output's shape before it makes positions.
  Status check_values(const Inputs& inputs, const RowKernels&) const override {
    if (inputs.pos.given() || positions_ == PositionKind::kOptional) return {};
    return fail(Code::kBadArgument, "this model needs pos: it was trained with {}",
                positions_ == PositionKind::kSine2d ? "2-D sine positions, which sine_positions_2d makes"
                                                    : "learned 2-D positions, from its backbone");
  }

  Status check_token(const Inputs& inputs, const Extent& extent, Token token,
                     const RowKernels& kernels) const override {
    ENC8_TRY(check_finite("src", inputs.src, {features(inputs, extent)[token], width_}, kernels));
    if (!inputs.pos.given()) return {};
    return check_finite("pos", inputs.pos, {layer_positions(inputs, extent)[token], width_}, kernels);
  }

  TokenRows<const float> layer_positions(const Inputs& inputs, const Extent& extent) const override {
    if (!inputs.pos.given()) return {};
    const size_t batch = inputs.pos.shape == inputs.src.shape ? extent.batch : 1;
    return token_rows(inputs.pos.values.data(), {batch, extent.tokens, extent.layout}, width_);
  }

  bool may_overwrite_src() const override { return true; }

  void embed(const Inputs& inputs, const Extent& extent, TokenTile tile, TokenRows<float> out,
             Worker&) const override {
    const TokenRows<const float> from = features(inputs, extent);
    if (from.first == out.first) return;
    for (const Token token : tile.tokens) std::copy_n(from[token], width_, out[token]);
  }

 private:
  explicit FeatureStem(const Config& config)
      : width_(config.width), positions_(config.positions), layout_(config.layout) {}

  TokenRows<const float> features(const Inputs& inputs, const Extent& extent) const {
    return token_rows(inputs.src.values.data(), extent, width_);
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

  size_t width_;
  PositionKind positions_;
  Layout layout_;
};

}  // namespace

extern const StemType kFeatureStem = {FeatureStem::load, [](const ScratchPlan&, const Config&) {}};

}  // namespace enc8::detail
