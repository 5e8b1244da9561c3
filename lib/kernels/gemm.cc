#include "kernels/gemm.h"

#include <algorithm>

#include "kernels/seven_bits.h"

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

GemmJob share_of_outputs(const GemmKernel& kernel, GemmJob job, size_t part, size_t parts) {
  constexpr size_t kUnit = 64;  // whole panels of any kernel, which may write all of a unit that it starts
  PackedMatrix& matrix = job.matrix;
  const size_t units = divide_up(matrix.outputs, kUnit), first = units * part / parts * kUnit;
  matrix.outputs = std::min(matrix.outputs, units * (part + 1) / parts * kUnit) - first;
  matrix.panels += (matrix.needs_repacking ? kFilePacking : kernel.packing).bytes(first, matrix.inputs);
  if (matrix.corrections) matrix.corrections += seven_bits::correction_bytes(first, matrix.inputs);
  job.out = job.out.from(0, first);
  return job;
}

}  // namespace enc8::detail
