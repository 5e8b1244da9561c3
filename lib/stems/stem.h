#pragma once

// A stem turns a model's kind of input into the first residual stream. Each kind is one file, which owns its
// loading, its checks, its scratch memory and its run, and one row of the table in stem.cc.

#include <cstddef>

#include "base/tensors.h"
#include "enc8/encoder.h"
#include "format/loader.h"
#include "nn/linear.h"
#include "nn/sequence.h"
#include "nn/worker.h"

namespace enc8::detail {

class Stem {
 public:
  // Checks which of `src`, `pos`, `ids` and `token_types` are given, and their shapes.
  virtual Result<Extent> check_shapes(const Inputs& inputs) const = 0;

  // Check values: those that no mask can excuse, and those of one token. Padding may fail the second with
  // Code::kNotFinite, and is then left out.
  virtual Status check_values(const Inputs&, const RowKernels&) const { return {}; }
  virtual Status check_token(const Inputs&, const Extent&, Token, const RowKernels&) const { return {}; }

  // A shortcut: true only if check_token would pass every token.
  virtual bool all_tokens_pass(const Inputs&, const Team&) const { return false; }

  // What every layer adds to the inputs of its queries and keys, if anything.
  virtual TokenRows<const float> layer_positions(const Inputs&, const Extent&) const { return {}; }

  // Whether `out` may be the very memory of `src`.
  virtual bool may_overwrite_src() const { return false; }

  // Writes the tile's rows of `out`.
  virtual void embed(const Inputs& inputs, const Extent& extent, TokenTile tile, TokenRows<float> out,
                     Worker& worker) const = 0;

 protected:
  ~Stem() = default;
};

struct StemType {
  // Fills in its part of `config`, which has the layers' settings already. Null unless the loader loads.
  const Stem* (*load)(Loader& load, const schema::Model& file, Config& config);

  // Makes the requests that `embed` will make of its worker.
  void (*plan_scratch)(const ScratchPlan& plan, const Config& config);
};

const StemType& stem_type(Loader& load, const schema::Model& file);

// A tile has room for at least this many rows, which is what a convolution needs for one token.
inline constexpr size_t kLeastTileRows = 3;

// out[i] = linear(input(i)), for rows that are not a tile's tokens. One that overflows is marked with NaN,
// which then reaches its tokens.
void project_rows(const Linear& linear, RowSource input, size_t count, Rows<float> out,
                  const LinearScratch& scratch, Worker& worker);

// ---- Checks that several stems make.

// For a stem that takes `src` and no ids; and one that takes no `pos`.
Status refuse_ids(const Inputs& inputs);
Status refuse_pos(const Inputs& inputs);

// `part` lies in `tensor`.
Status check_finite(const char* name, const Tensor<float>& tensor, std::span<const float> part,
                    const RowKernels& kernels);

// Also refuses a shape with no values.
template <class T>
Status check_filled(const char* name, const Tensor<T>& tensor) {
  ENC8_TRY(check_count(name, tensor));
  return tensor.values.empty() ? fail(Code::kBadShape, "the input is empty: its shape is {}", tensor.shape)
                               : Status();
}

}  // namespace enc8::detail
