#pragma once

// down(activation(up(x))); or, if it is gated, down(activation(gate(x)) * up(x)).

#include <cstddef>
#include <cstdint>

#include "enc8/model.h"
#include "nn/linear.h"
#include "nn/sublayer_input.h"

namespace enc8::detail {

struct FeedForwardSizes {
  // One product makes the gates and, from this column on, the values that they multiply.
  size_t first_gated() const { return round_up(hidden, 64); }
  size_t up_outputs() const { return gated ? first_gated() + hidden : hidden; }

  // Whether the weights of `up` can stay in a core's cache, beside the hidden units that they make.
  bool fit_in_cache(size_t width) const { return fits_in_cache((width + 16 * sizeof(float)) * up_outputs()); }

  size_t hidden = 0;
  bool gated = false;
};

struct FeedForward {
  bool rectified() const { return activation == Activation::kRelu && !sizes.gated; }

  FeedForwardSizes sizes;
  Linear up;
  SparseMatrix sparse_down;  // has weights only where ReLU's zeros are skipped
  Linear down;
  Activation activation = Activation::kRelu;
};

struct FeedForwardScratch {
  FeedForwardScratch() = default;
  FeedForwardScratch(const ScratchPlan& plan, size_t width, const FeedForwardSizes& sizes);

  size_t hidden_rows = 0;
  Rows<float> hidden;            // the results of `up`, for that many rows at a time
  ProductScratch down;           // the same, activated and quantized, for the whole tile
  uint16_t* nonzeros = nullptr;  // for each of those rows, how many inputs it lists; 0 if it is dense
  Rows<float> dense_results;     // of the rows that have too few zeros to skip
};

// Writes a padded row of `out` for each of x.
void feed_forward(const FeedForward& feed, const SublayerInput& x, Rows<float> out,
                  const FeedForwardScratch& scratch, const LinearScratch& linear, Worker& worker);

}  // namespace enc8::detail
