#include "encoder/heads.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace enc8::detail {
namespace {

// Padding is ignored, so a sample that is all padding gives zeros.
void pool(const Batch& batch, size_t sample, float* out) {
  const Network& network = *batch.space.network;
  const size_t width = network.config.width;
  const SampleKeys& keys = batch.space.samples[sample];
  const size_t count = network.head.mean ? keys.count : std::min<size_t>(keys.count, 1);
  std::fill_n(out, width, 0.0f);
  for (const Token token : batch.keys.subspan(keys.first_key, count)) {
    network.kernels.rows->add(out, batch.stream[token], width, out);
  }

  double divisor = std::max(static_cast<double>(count), 1.0);
  if (network.head.normalize) {
    double squares = 0;
    for (size_t i = 0; i < width; ++i) squares += static_cast<double>(out[i]) * out[i];
    divisor = std::max(std::sqrt(squares), 1e-12 * divisor);  // torch.nn.functional.normalize's floor
  }
  const auto factor = static_cast<float>(1 / divisor);
  for (size_t i = 0; i < width; ++i) out[i] *= factor;
}

// The samples of a block share one pass over the weights.
void classify(const Batch& batch, size_t first, size_t count, Rows<float> out) {
  const Network& network = *batch.space.network;
  const Head& head = network.head;
  const Worker& worker = batch.space.workers[0];
  Rows<float> features = worker.heads;
  for (size_t i = 0; i < count; ++i) pool(batch, first + i, features[i]);

  if (head.pooler.weights) {
    network.kernels.rows->project(features, count, head.pooler, worker.deltas);
    features = worker.deltas;
    for (size_t i = 0; i < count; ++i) {
      for (float& value : std::span(features[i], network.config.width)) {
        value = head.pooler_relu ? std::max(value, 0.0f) : std::tanh(value);
      }
    }
  }
  network.kernels.rows->project(features, count, head.output, {out[first], out.stride});
}

}  // namespace

Status apply_head(const Batch& batch, Rows<float> out) {
  const Network& network = *batch.space.network;
  const size_t samples = batch.extent.batch, step = batch.space.block_rows;
  if (network.config.head == HeadKind::kPooling) {
    for (size_t sample = 0; sample < samples; ++sample) pool(batch, sample, out[sample]);
  } else {
    for (size_t first = 0; first < samples; first += step)
      classify(batch, first, std::min(step, samples - first), out);
  }
  for (size_t sample = 0; sample < samples; ++sample) {
    if (!std::isfinite(network.kernels.rows->magnitude(out[sample], out.stride))) {
      return fail(Code::kNotFinite, "sample {} overflowed in the head", sample);
    }
  }
  return {};
}

void logits_to_scores(Scoring scoring, std::span<float> logits) {
  if (scoring == Scoring::kSigmoid) {
    for (float& logit : logits) logit = 1 / (1 + std::exp(-logit));
  } else if (scoring == Scoring::kSoftmax && !logits.empty()) {
    const float top = *std::max_element(logits.begin(), logits.end());
    float total = 0;
    for (float& logit : logits) total += logit = std::exp(logit - top);
    for (float& logit : logits) logit /= total;
  }
}

}  // namespace enc8::detail
