#include "kernels/gemm.h"

#include <algorithm>

namespace enc8::detail {

void multiply(const GemmKernel& kernel, const ByteRows& rows, size_t count, const PackedMatrix& matrix,
              Rows<float> out, std::byte* spare) {
  if (count == 0) return;
  if (!matrix.needs_repacking) return kernel.multiply(rows, count, matrix, out);

  const std::byte* panel = matrix.panels;
  for (size_t column = 0; column < matrix.outputs; column += kFilePacking.nr) {
    kernel.repack(panel, matrix.inputs, spare);
    const PackedMatrix part = {spare, std::min(kFilePacking.nr, matrix.outputs - column), matrix.inputs};
    kernel.multiply(rows, count, part, out.from(0, column));
    panel += kFilePacking.panel_bytes(matrix.inputs);
  }
}

}  // namespace enc8::detail
