#pragma once

// Normalizes a tile's rows of the residual stream, several at a time, and marks those that overflow.

#include <cstddef>

#include "nn/sequence.h"
#include "nn/worker.h"

namespace enc8::detail {

// out = norm(x + addends), for the rows from `first` on that one call of the kernel can take. Returns how
// many those are. `addends` may be null.
size_t normalize_group(const Norm& norm, const Sequence& sequence, TokenTile tile, size_t first,
                       Rows<const float> addends, Rows<float> out, Worker& worker);

// x = norm(x + addends), for the whole tile.
void normalize_in_place(const Norm& norm, const Sequence& sequence, TokenTile tile, Rows<const float> addends,
                        Worker& worker);

}  // namespace enc8::detail
