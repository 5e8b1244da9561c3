#pragma once

// down(activation(up(x)))

#include <cstddef>
#include <cstdint>

#include "enc8/model.h"
#include "nn/linear.h"
#include "nn/sublayer_input.h"

namespace enc8::detail {

struct FeedForward {
  Linear up;
  SparseMatrix sparse_down;  // has weights only where ReLU's zeros are skipped
  Linear down;
  Activation activation = Activation::kRelu;
};

// Whether the weights of `up` can stay in a core's cache.
constexpr bool fits_in_cache(size_t width, size_t ffn_size) { return width * ffn_size <= size_t{640} << 10; }

struct FeedForwardScratch {
  FeedForwardScratch() = default;
  FeedForwardScratch(const ScratchPlan& plan, size_t width, size_t ffn_size);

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
