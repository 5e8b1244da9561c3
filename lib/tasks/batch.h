#pragma once

#include <cstddef>
#include <span>

#include "enc8/encoder.h"
#include "tasks/input_masks.h"
#include "tasks/workspace.h"

namespace enc8::detail {

// One run's inputs, checked, and the tokens to work on.
struct Batch {
  // Checks the masks and every value, and fills the workspace's lists. Writes nothing to `hidden_states`.
  // `extent` has come from the stem.
  static Result<Batch> plan(Workspace& space, const Inputs& inputs, const Extent& extent,
                            float* hidden_states, bool skip_padded_rows);

  // After the run: an overflow outside the padding is an error, and the earliest is named.
  Status check_overflows() const;

  // Zeroes the padded rows that were skipped, or were not finite.
  void zero_unusable_padding() const;

  Extent extent;
  InputMasks masks;
  Sequence sequence;
  std::span<const Token> rows;
};

}  // namespace enc8::detail
