#include "nn/norm.h"

namespace enc8::detail {

size_t normalize_group(const Norm& norm, const Sequence& sequence, TokenTile tile, size_t first,
                       Rows<const float> addends, Rows<float> out, Worker& worker) {
  const size_t count = tile.run_length(first, kRowGroup);
  const uint32_t overflows = worker.kernels.rows->normalize_rows(sequence.x.from(tile[first]), addends, count,
                                                                 norm, sequence.width, out);
  for (size_t i = 0; overflows != 0 && i < count; ++i)
    worker.expect_finite(first + i, (overflows >> i & 1) == 0);
  return count;
}

void normalize_in_place(const Norm& norm, const Sequence& sequence, TokenTile tile, Rows<const float> addends,
                        Worker& worker) {
  for (size_t i = 0; i < tile.size();)
    i += normalize_group(norm, sequence, tile, i, addends.from(i), sequence.x.from(tile[i]), worker);
}

}  // namespace enc8::detail
