#include "nn/linear.h"

namespace enc8::detail {

void multiply_rows(const Linear& linear, const ProductScratch& scratch, size_t first, size_t count,
                   Rows<float> out, Worker& worker, Stage stage, std::span<const uint8_t> upcoming) {
  const GemmKernel* gemm = linear.seven_bits() ? worker.kernels.seven_bits.gemm : worker.kernels.gemm;
  multiply(*gemm, {scratch.rows.from(first), count, linear.matrix, out, scratch.spare, upcoming});
  worker.stopwatch.lap(stage, uint64_t{2} * count * linear.matrix.inputs * linear.matrix.outputs);
}

}  // namespace enc8::detail
