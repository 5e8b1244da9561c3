#pragma once

// A head turns last hidden states into answers. It pools each sample's tokens into a row, or takes each token
// as one, and then passes the row through its steps.

#include <cstddef>
#include <optional>
#include <span>

#include "enc8/model.h"
#include "format/loader.h"
#include "heads/pooling.h"
#include "heads/step.h"
#include "nn/key_list.h"
#include "nn/team.h"

namespace enc8::detail {

struct Head {
  // Of any step, and so the most labels that a model may have.
  static constexpr size_t kMaxOutputs = size_t{1} << 20;

  bool pools() const { return pooling.mode_count != 0; }

  // Makes the requests that `apply` will make of each worker.
  void plan_scratch(const ScratchPlan& plan) const;

  // Writes a row of `out` for each of the `samples`, every one of which has tokens; or, unless it pools, for
  // each token. A sample's row is that of its index 0. The first `prompt` tokens of a sample are a prompt's.
  // A row that overflowed is not finite.
  void apply(TokenRows<const float> hidden, const KeyList& tokens, size_t samples, size_t prompt,
             TokenRows<float> out, const Team& team) const;

  Pooling pooling;
  std::span<const HeadStep> steps = {};
  size_t outputs = 0;  // of the last step, the first so many are kept
  size_t widest = 0;   // of the rows that pass through scratch memory
};

// Fills in its part of `config`. Empty for a model without a head. Unless the loader loads, the result has
// no steps.
std::optional<Head> load_head(Loader& load, const schema::Model& file, Config& config);

}  // namespace enc8::detail
