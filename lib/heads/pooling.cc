// A sentence embedding: the mean of a sample's unpadded tokens, or the first of them, optionally scaled to
// unit length.

#include <algorithm>
#include <cmath>

#include "heads/head.h"

namespace enc8::detail {
namespace {

class PoolingHead final : public Head {
 public:
  static const Head* load(Loader& load, const schema::Model& file, Config& config) {
    const schema::Pooling& from = *file.head_as_Pooling();
    PoolingHead head;
    head.width_ = config.width;
    head.mode_ = load.choice<schema::PoolingMode>(from.mode(), "the pooling mode");
    head.normalize_ = from.normalize();
    config.head = HeadKind::kPooling;
    return load.memory().object(head);
  }

  size_t outputs() const override { return width_; }
  bool reads_first_token_only() const override { return mode_ == schema::PoolingMode::FirstToken; }

  void apply(TokenRows<const float> hidden, const KeyList& tokens, size_t samples, Rows<float> out,
             Worker& worker) const override {
    for (size_t sample = 0; sample < samples; ++sample) {
      const std::span<const Token> all = tokens.of_sample(sample);
      pool(hidden, reads_first_token_only() ? all.first(1) : all, out[sample], *worker.kernels.rows);
    }
  }

 private:
  void pool(TokenRows<const float> hidden, std::span<const Token> tokens, float* out,
            const RowKernels& rows) const {
    std::fill_n(out, width_, 0.0f);
    for (const Token token : tokens) rows.add(out, hidden[token], width_, out);

    auto divisor = static_cast<double>(tokens.size());
    if (normalize_) {
      double squares = 0;
      for (size_t i = 0; i < width_; ++i) squares += static_cast<double>(out[i]) * out[i];
      divisor = std::max(std::sqrt(squares), 1e-12 * divisor);  // torch.nn.functional.normalize's floor
    }
    const auto factor = static_cast<float>(1 / divisor);
    for (size_t i = 0; i < width_; ++i) out[i] *= factor;
  }

  size_t width_ = 0;
  schema::PoolingMode mode_ = schema::PoolingMode::Mean;
  bool normalize_ = false;
};

}  // namespace

extern const HeadType kPoolingHead = {PoolingHead::load, [](const ScratchPlan&, const Config&) {}};

}  // namespace enc8::detail
