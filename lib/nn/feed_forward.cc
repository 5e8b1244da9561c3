#include "nn/feed_forward.h"

#include <algorithm>
#include <array>

namespace enc8::detail {
namespace {

// A row with few enough nonzeros keeps only their bytes, followed by their indices, in the space of a dense
// one.
struct SparseLayout {
  constexpr SparseLayout(size_t length, const SparseKernel& kernel) : limit(length / kernel.sparsity) {}

  constexpr size_t value_bytes() const { return round_up(limit + 1, 64); }
  constexpr size_t bytes() const { return value_bytes() + (limit + kListSlack) * sizeof(uint16_t); }
  uint16_t* indices(uint8_t* row) const { return reinterpret_cast<uint16_t*>(row + value_bytes()); }

  size_t limit;
};

static_assert(Config::kMaxHidden <= kLongestListedRow);

// Longer rows only have more to spare.
static_assert([] {
  for (size_t length = 1; length <= 1024; ++length) {
    if (SparseLayout(length, {.sparsity = 4}).bytes() > row_stride<uint8_t>(length)) return false;
  }
  return true;
}());

// Quantizes max(hidden, 0), for up to kRowGroup rows. For each row with enough zeros to skip, it lists the
// other inputs, and `listed` gets how many, in whole groups; or else 0. The choice rests on that row alone,
// and changes none of its values.
void rectify(const FeedForward& feed, Rows<float> hidden, size_t count, const ByteRows& out, uint16_t* listed,
             const KernelSet& kernels) {
  const size_t length = feed.down.matrix.inputs;
  const Quantizer quantize = feed.down.quantizer(kernels, /*rectified=*/true);
  const SparseLayout layout(length, kernels.sparse);
  // A norm depends on where the values stand. The highest of them is found sooner once they are gathered.
  const bool by_norms = quantize.measure == kernels.seven_bits.measure_norms;
  RowMeasures measures;
  if (by_norms && feed.sparse_down.weights)
    quantize.measure(hidden, count, length, quantize.rounding, measures);

  std::array<size_t, kRowGroup> positives;
  size_t longest = 0;
  for (size_t i = 0; i < count; ++i) {
    uint16_t* indices = layout.indices(out.bytes[i]);
    positives[i] = feed.sparse_down.weights
                       ? kernels.rows->gather_positives(hidden[i], length, layout.limit, indices)
                       : SIZE_MAX;
    listed[i] = 0;
    if (positives[i] > layout.limit) continue;
    std::fill_n(indices + positives[i], SparseRow::kGroup, uint16_t{0});
    listed[i] = static_cast<uint16_t>(round_up(std::max<size_t>(positives[i], 1), SparseRow::kGroup));
    longest = std::max<size_t>(longest, listed[i]);
  }

  // The lists are rounded together, filled up with zeros. A dense row among them is then done again, whole.
  if (longest != 0) {
    for (size_t i = 0; i < count; ++i) {
      if (listed[i] != 0) std::fill(hidden[i] + positives[i], hidden[i] + longest, 0.0f);
    }
    if (!by_norms) quantize.measure(hidden, count, longest, quantize.rounding, measures);
    kernels.rows->round(hidden, count, longest, quantize.rounding, measures, out);
  }
  for (size_t i = 0; i < count; ++i) {
    if (listed[i] == 0) quantize(hidden.from(i), 1, length, out.from(i));
  }
}

// Activates, transforms and quantizes rows, while they are in the nearest cache.
void activate(const FeedForward& feed, Rows<float> rows, size_t count, const ByteRows& out,
              const KernelSet& kernels) {
  const size_t length = feed.sizes.hidden;
  for (size_t i = 0; i < count; ++i) {
    float* const hidden = rows[i];
    switch (feed.activation) {
      case Activation::kRelu:
        for (float& value : std::span(hidden, length)) value = std::max(value, 0.0f);
        break;
      case Activation::kGelu: kernels.rows->gelu(Gelu::kErf, length, hidden); break;
      case Activation::kGeluTanh: kernels.rows->gelu(Gelu::kTanh, length, hidden); break;
      case Activation::kSilu: kernels.rows->silu(length, hidden); break;
    }
    // Gated values come with the transform's gains folded in, so they take the gains' place and cost no pass.
    Hadamard transform = feed.down.hadamard;
    if (feed.sizes.gated) transform.gains = hidden + feed.sizes.first_gated();
    kernels.rows->hadamard(hidden, transform, length, hidden);
  }
  feed.down.quantizer(kernels)(rows, count, length, out);
}

// Fills scratch.down with activation(up(x)).
void up_and_activate(const FeedForward& feed, const SublayerInput& x, const FeedForwardScratch& scratch,
                     const LinearScratch& linear, Worker& worker) {
  const auto input = [&](size_t i) { return x.row(i); };
  const size_t group = feed.rectified() ? kRowGroup : Quantizer::rows_at_once(feed.sizes.hidden);
  quantize_tokens(feed.up, input, x.size(), linear, worker);
  for (size_t first = 0; first < x.size(); first += scratch.hidden_rows) {
    const size_t count = std::min(scratch.hidden_rows, x.size() - first);
    // A sparse product reads its weights in no order, so they are fetched during the last pass over `up`'s.
    const bool fetches = first != 0 && first + count == x.size();
    multiply_rows(feed.up, linear, first, count, scratch.hidden, worker, Stage::kUp,
                  fetches ? feed.sparse_down.bytes(feed.sizes.hidden) : std::span<const uint8_t>());
    for (size_t done = 0; done < count; done += group) {
      const size_t rows = std::min(group, count - done), row = first + done;
      const ByteRows out = scratch.down.rows.from(row);
      if (feed.rectified()) {
        rectify(feed, scratch.hidden.from(done), rows, out, scratch.nonzeros + row, worker.kernels);
      } else {
        activate(feed, scratch.hidden.from(done), rows, out, worker.kernels);
      }
      for (size_t i = 0; i < rows; ++i) worker.expect_finite(row + i, out.scales[i].finite());
    }
    worker.stopwatch.lap(Stage::kActivate);
  }
}

// A row's weights cannot be asked for until its list has come.
[[gnu::always_inline]] inline void prefetch_list(const SparseLayout& layout, const uint8_t* row) {
  __builtin_prefetch(row);
  __builtin_prefetch(row + layout.value_bytes());
  __builtin_prefetch(row + layout.value_bytes() + 64);
}

// The rows that are not sparse are moved to the front, for one dense product.
void down_skipping_zeros(const FeedForward& feed, size_t count, Rows<float> out,
                         const FeedForwardScratch& scratch, Worker& worker) {
  const size_t inputs = feed.down.matrix.inputs, outputs = feed.down.matrix.outputs;
  const ByteRows& rows = scratch.down.rows;
  const SparseLayout layout(inputs, worker.kernels.sparse);
  std::array<uint8_t, TokenTile::kMaxSize> dense_rows;
  size_t dense = 0;
  for (size_t i = 0; i < count; ++i) {
    if (scratch.nonzeros[i] != 0) {
      if (i + 1 < count) prefetch_list(layout, rows.bytes[i + 1]);
      const SparseRow row = {layout.indices(rows.bytes[i]), rows.bytes[i], scratch.nonzeros[i],
                             rows.scales[i].scale};
      worker.kernels.sparse.multiply(row, feed.sparse_down, out[i]);
      continue;
    }
    if (dense != i) std::copy_n(rows.bytes[i], inputs, rows.bytes[dense]);
    rows.scales[dense] = rows.scales[i];
    dense_rows[dense++] = static_cast<uint8_t>(i);
  }
  worker.stopwatch.lap(Stage::kDown, uint64_t{2} * (count - dense) * inputs * outputs);
  multiply_rows(feed.down, scratch.down, 0, dense, scratch.dense_results, worker, Stage::kDown);
  for (size_t n = 0; n < dense; ++n) std::copy_n(scratch.dense_results[n], outputs, out[dense_rows[n]]);
}

}  // namespace

// Where the weights stay in cache, it is better to go over them again for every few rows than to let a whole
// tile's hidden units, large as floats, push everything out.
FeedForwardScratch::FeedForwardScratch(const ScratchPlan& plan, size_t width, const FeedForwardSizes& sizes)
    : hidden_rows(sizes.fit_in_cache(width) ? std::min<size_t>(24, plan.rows) : plan.rows),
      down(plan, sizes.hidden),
      nonzeros(plan.memory.array<uint16_t>(plan.rows)) {
  MemoryPlan& memory = plan.memory;
  memory.overlay([&] { hidden = memory.padded_rows<float>(hidden_rows, sizes.up_outputs()); },
                 [&] {
                   dense_results = memory.padded_rows<float>(plan.rows, width);
                   down.plan_spare(plan, sizes.hidden);
                 });
}

void feed_forward(const FeedForward& feed, const SublayerInput& x, Rows<float> out,
                  const FeedForwardScratch& scratch, const LinearScratch& linear, Worker& worker) {
  up_and_activate(feed, x, scratch, linear, worker);
  if (feed.sparse_down.weights) {
    down_skipping_zeros(feed, x.size(), out, scratch, worker);
  } else {
    multiply_rows(feed.down, scratch.down, 0, x.size(), out, worker, Stage::kDown);
  }
}

}  // namespace enc8::detail
