#include "nn/linear.h"

#include "nn/team.h"

namespace enc8::detail {

void quantize_rows(const Linear& linear, RowSource input, size_t count, const LinearScratch& scratch,
                   const KernelSet& kernels) {
  const size_t length = linear.matrix.inputs;
  const Quantizer quantize = linear.quantizer(kernels);
  for (size_t first = 0; first < count; first += kRowGroup) {
    const size_t group = std::min(kRowGroup, count - first);
    for (size_t i = 0; i < group; ++i) {
      kernels.rows->hadamard(input(first + i), linear.hadamard, length, scratch.transformed[i]);
    }
    quantize(scratch.transformed, group, length, scratch.rows.from(first));
  }
}

void quantize_tokens(const Linear& linear, RowSource input, size_t count, const LinearScratch& scratch,
                     Worker& worker) {
  quantize_rows(linear, input, count, scratch, worker.kernels);
  for (size_t i = 0; i < count; ++i) worker.expect_finite(i, scratch.rows.scales[i].finite());
  worker.stopwatch.lap(Stage::kQuantize);
}

void multiply_rows(const Linear& linear, const ProductScratch& scratch, size_t first, size_t count,
                   Rows<float> out, Worker& worker, Stage stage, std::span<const uint8_t> upcoming) {
  const GemmKernel& gemm = linear.kernel(worker.kernels);
  const PackedMatrix& matrix = linear.matrix;
  const GemmJob job = {scratch.rows.from(first),
                       count,
                       matrix,
                       out,
                       scratch.spare,
                       upcoming,
                       comes_from_memory(matrix.inputs, matrix.outputs)};
  if (worker.idle_team && job.from_memory) {
    worker.idle_team->multiply(gemm, job);
  } else {
    multiply(gemm, job);
  }
  worker.stopwatch.lap(stage, uint64_t{2} * count * matrix.inputs * matrix.outputs);
}

void apply(const Linear& linear, RowSource input, size_t count, Rows<float> out, const LinearScratch& scratch,
           Worker& worker, Stage stage) {
  quantize_tokens(linear, input, count, scratch, worker);
  multiply_rows(linear, scratch, 0, count, out, worker, stage);
}

}  // namespace enc8::detail
