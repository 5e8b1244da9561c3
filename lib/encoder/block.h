#pragma once

// Some consecutive tokens of a batch, in one thread's hands, and the steps that all stages are made of.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "encoder/batch.h"
#include "encoder/network.h"
#include "encoder/workspace.h"

namespace enc8::detail {

struct Block {
  size_t size() const { return tokens.size(); }

  // The residual stream of the `i`th token.
  float* x(size_t i) const { return batch.stream[tokens[i]]; }

  // The run goes on with harmless values in the token's place, and reports the overflow at its end.
  void expect_finite(size_t i, bool finite) const {
    if (finite) return;
    TokenState& state = batch.state(tokens[i]);
    if (state.overflow == TokenState::kSound) state.overflow = step;
  }

  // out = norm(x(i) + addend), where `addend` may be null.
  void normalize(size_t i, const float* addend, const Norm& norm, float* out) const {
    expect_finite(i, rows.normalize(x(i), addend, norm, config.width, out));
  }

  // Makes `count` rows, from input(0) on, ready for `linear` in worker.narrow_bytes.
  template <class Input>
  void quantize(const Linear& linear, size_t count, const Input& input) const {
    const size_t length = linear.matrix.inputs;
    const Rows<float> mixed = {worker.mixed, row_stride<float>(length)};
    for (size_t first = 0; first < count; first += kRowGroup) {
      const size_t group = std::min(kRowGroup, count - first);
      for (size_t i = 0; i < group; ++i) rows.mix(input(first + i), linear.mixing, length, mixed[i]);
      rows.quantize(mixed, group, length, kernels.gemm.signed_rows, worker.narrow_bytes.from(first));
    }
  }

  // The same with a row for every token.
  template <class Input>
  void quantize_tokens(const Linear& linear, const Input& input) const {
    quantize(linear, size(), input);
    for (size_t i = 0; i < size(); ++i) expect_finite(i, worker.narrow_bytes.scales[i].finite());
    worker.stopwatch.lap(Stage::kQuantize);
  }

  void multiply(const Linear& linear, const ByteRows& input, size_t count, Rows<float> out,
                Stage stage) const {
    kernels.gemm.multiply(input, count, linear.matrix, out);
    worker.stopwatch.lap(stage, uint64_t{2} * count * linear.matrix.inputs * linear.matrix.outputs);
  }

  // out[i] = linear(input(i)), for every token.
  template <class Input>
  void apply(const Linear& linear, const Input& input, Rows<float> out, Stage stage) const {
    quantize_tokens(linear, input);
    multiply(linear, worker.narrow_bytes, size(), out, stage);
  }

  // What a sublayer reads: the residual stream, normalized first in a pre-norm model. Valid until the next
  // call.
  const float* sublayer_input(size_t i, const Norm& norm) const {
    if (!config.pre_norm) return x(i);
    normalize(i, nullptr, norm, worker.staged);
    return worker.staged;
  }

  // Adds a sublayer's result to the residual stream, and normalizes that in a post-norm model.
  void add_residual(size_t i, const float* delta, const Norm& norm) const {
    if (config.pre_norm) {
      rows.add(x(i), delta, config.width, x(i));
    } else {
      normalize(i, delta, norm, x(i));
    }
  }

  const Batch& batch;
  std::span<const Token> tokens;  // part of batch.rows or batch.keys
  Worker& worker;
  uint16_t step;  // 0 is the input stage, then the layers count from 1

  const Network& network = *batch.space.network;
  const Config& config = network.config;
  const KernelSet& kernels = network.kernels;
  const RowKernels& rows = *kernels.rows;
};

// Cuts `tokens` into blocks and has the session's threads do `work` on each. Returns when all are done.
void for_each_block(const Batch& batch, std::span<const Token> tokens, size_t step,
                    void (*work)(const Block&));

}  // namespace enc8::detail
