// logits = output(activation(pooler(first token))), or output(first token) without a pooler. All in float.

#include <algorithm>
#include <cmath>
#include <optional>

#include "heads/head.h"
#include "nn/load.h"

namespace enc8::detail {
namespace {

// A tile's worth of samples share one pass over the weights.
struct Scratch {
  Scratch(const ScratchPlan& plan, size_t width)
      : first_tokens(plan.memory.padded_rows<float>(plan.rows, width)),
        pooled(plan.memory.padded_rows<float>(plan.rows, width)) {}

  Rows<float> first_tokens;
  Rows<float> pooled;
};

class ClassifierHead final : public Head {
 public:
  static const Head* load(Loader& load, const schema::Model& file, Config& config) {
    constexpr size_t kMaxLabels = size_t{1} << 20;
    const schema::Classifier& from = *file.head_as_Classifier();
    config.head = HeadKind::kClassifier;
    config.labels = load.size(from.labels()->size(), kMaxLabels, "the number of labels");
    config.scoring = load.choice<Scoring>(from.scoring(), "the classifier's scoring");

    ClassifierHead head;
    if (from.pooler())
      head.pooler_ = load_float_matrix(load, *from.pooler(), config.width, config.width, "the pooler");
    head.activation_ =
        load.choice<schema::PoolerActivation>(from.pooler_activation(), "the pooler's activation");
    head.output_ = load_float_matrix(load, *from.output(), config.labels, config.width, "the classifier");
    return load.memory().object(head);
  }

  size_t outputs() const override { return output_.outputs; }
  bool reads_first_token_only() const override { return true; }

  void apply(TokenRows<const float> hidden, const KeyList& tokens, size_t samples, Rows<float> out,
             Worker& worker) const override {
    const RowKernels& rows = *worker.kernels.rows;
    const size_t width = output_.inputs;
    const auto scratch = worker.scratch<Scratch>(width);
    for (size_t first = 0; first < samples; first += worker.tile_rows) {
      const size_t count = std::min(worker.tile_rows, samples - first);
      for (size_t i = 0; i < count; ++i) {
        std::copy_n(hidden[tokens.of_sample(first + i).front()], width, scratch.first_tokens[i]);
      }
      if (pooler_) {
        rows.project(scratch.first_tokens, count, *pooler_, scratch.pooled);
        for (size_t i = 0; i < count; ++i) activate({scratch.pooled[i], width});
      }
      rows.project(pooler_ ? scratch.pooled : scratch.first_tokens, count, output_, out.from(first));
    }
  }

 private:
  void activate(std::span<float> row) const {
    const bool relu = activation_ == schema::PoolerActivation::Relu;
    for (float& value : row) value = relu ? std::max(value, 0.0f) : std::tanh(value);
  }

  std::optional<FloatMatrix> pooler_;
  schema::PoolerActivation activation_ = schema::PoolerActivation::Tanh;
  FloatMatrix output_;
};

}  // namespace

extern const HeadType kClassifierHead = {
    ClassifierHead::load,
    [](const ScratchPlan& plan, const Config& config) { static_cast<void>(Scratch(plan, config.width)); }};

}  // namespace enc8::detail
