#include "kernels/gemm.h"

#include <algorithm>

namespace enc8::detail {

void multiply(const GemmKernel& kernel, const GemmJob& job) {
  const PackedMatrix& matrix = job.matrix;
  if (job.count == 0) return;
  if (!matrix.needs_repacking) return kernel.multiply(job);

  const std::byte* panel = matrix.panels;
  for (size_t column = 0; column < matrix.outputs; column += kFilePacking.nr) {
    kernel.repack(panel, matrix.inputs, job.spare);
    const PackedMatrix part = {job.spare, std::min(kFilePacking.nr, matrix.outputs - column), matrix.inputs};
    kernel.multiply({job.rows, job.count, part, job.out.from(0, column)});
    panel += kFilePacking.panel_bytes(matrix.inputs);
  }
}

PackedMatrix some_outputs(const GemmKernel& kernel, PackedMatrix matrix, size_t first, size_t count) {
  matrix.outputs = count;
  matrix.panels += (matrix.needs_repacking ? kFilePacking : kernel.packing).bytes(first, matrix.inputs);
  matrix.corrections = matrix.corrections.from(first / kFilePacking.nr);
  return matrix;
}

}  // namespace enc8::detail
