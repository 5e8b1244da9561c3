// The Loader's int8 matrices. A file holds each either as panels, which can run in place, or, in format 1, as
// plain rows, which are always packed into the arena.

#include <algorithm>

#include "format/loader.h"

namespace enc8::detail {
namespace {

constexpr const char* kSaturates = "has weights large enough to saturate a product";

// See schema::Linear. These loops have no early exit, so that compilers vectorize them.
bool cannot_saturate(std::span<const int8_t> row) {
  int8_t lowest = 0;
  for (const int8_t weight : row) lowest = std::min(lowest, weight);
  uint16_t highest_sum = 0;  // offset by 128, and wrapping, so that one comparison checks both ends
  for (size_t i = 0; i < row.size() / 2; ++i) {
    highest_sum = std::max(highest_sum, static_cast<uint16_t>(row[2 * i] + row[2 * i + 1] + 128));
  }
  return lowest >= -127 && highest_sum <= 256;
}

// Kernels multiply the weights past the last input by whatever follows a row.
bool padded_with_zeros(const std::byte* last_line, size_t inputs) {
  const size_t used = inputs % kFilePacking.kr;
  for (size_t i = 0; used != 0 && i < kFilePacking.nr * kFilePacking.kr; ++i) {
    if (i % kFilePacking.kr >= used && last_line[i] != std::byte{0}) return false;
  }
  return true;
}

PlainMatrix plain_matrix(const schema::Linear& linear, size_t outputs, size_t inputs) {
  return {view(linear.weights()).data(), view(linear.scales()).data(), view(linear.bias()).data(), outputs,
          inputs};
}

}  // namespace

PackedMatrix Loader::matrix(const schema::Linear& linear, size_t outputs, size_t inputs, bool rectified,
                            const char* name) {
  return linear.panels() ? matrix_from_panels(linear, outputs, inputs, rectified, name)
                         : matrix_from_rows(linear, outputs, inputs, name);
}

void Loader::verify_panels(const PackedMatrix& matrix, const std::byte* corrections, bool rectified,
                           const char* name) {
  constexpr size_t kOutputs = kFilePacking.nr;
  const size_t outputs = matrix.outputs, inputs = matrix.inputs,
               panel_bytes = kFilePacking.panel_bytes(inputs);
  for (size_t index = 0; index * kOutputs < outputs && status_; ++index) {
    const std::byte* panel = matrix.panels + index * panel_bytes;
    checksum_->advance_through({panel, panel_bytes});
    const PanelFault fault = kernels_.verify->check_panel(panel, inputs);
    const auto* scales = reinterpret_cast<const float*>(panel + panel_bytes) - 2 * kOutputs;
    require(fault != PanelFault::kSaturates, name, kSaturates);
    require(padded_with_zeros(reinterpret_cast<const std::byte*>(scales - kOutputs), inputs), name,
            "has weights past its last input");
    require(fault != PanelFault::kWrongSums, name, "has sums that do not match its weights");
    verify_scales({scales, std::min(kOutputs, outputs - index * kOutputs)}, name);
    verify_floats({scales, 2 * kOutputs}, name);
    if (!corrections) continue;
    const seven_bits::Fault narrow_fault =
        kernels_.verify->seven_bits->check({panel, index, outputs, inputs, rectified}, corrections);
    require(narrow_fault != seven_bits::Fault::kOutOfBounds, name, "has weights beyond the bounds of 7 bits");
    require(narrow_fault != seven_bits::Fault::kWrongCorrections, name,
            "has corrections that do not match its weights");
  }
}

PackedMatrix Loader::matrix_from_panels(const schema::Linear& linear, size_t outputs, size_t inputs,
                                        bool rectified, const char* name) {
  const size_t count = divide_up(outputs, kFilePacking.nr), panel_bytes = kFilePacking.panel_bytes(inputs);
  const std::span<const std::byte> panels = std::as_bytes(claim(linear.panels(), count, panel_bytes, name));
  const seven_bits::CorrectionLayout layout(outputs, inputs);
  std::span<const std::byte> corrections;
  if (linear.corrections())
    corrections = std::as_bytes(claim(linear.corrections(), count, layout.bytes_per_panel(), name));
  if (verifying()) verify_panels({panels.data(), outputs, inputs}, corrections.data(), rectified, name);

  const seven_bits::Kernels& narrower = kernels_.seven_bits;
  if (!corrections.empty() && narrower.gemm && (narrower.gains_with & ~cpu_features()) == 0) {
    const size_t stride = layout.stride(narrower.correction);
    const auto own_kind = corrections.subspan(layout.offset(narrower.correction), count * stride);
    return {.panels = borrow_or_copy_aligned(panels),
            .outputs = outputs,
            .inputs = inputs,
            .seven_bits = true,
            .corrections = {borrow_or_copy_aligned(own_kind), stride}};
  }

  const GemmKernel& gemm = *kernels_.gemm;
  const bool other_layout = gemm.packing != kFilePacking;
  if (options_.in_place || !other_layout)
    return {borrow_or_copy_aligned(panels), outputs, inputs, other_layout};

  auto* repacked = memory_.array<std::byte>(gemm.repacked_bytes(inputs), count);
  for (size_t i = 0; repacked && i < count; ++i) {
    gemm.repack(panels.data() + i * panel_bytes, inputs, repacked + i * gemm.repacked_bytes(inputs));
  }
  return {repacked, outputs, inputs};
}

PackedMatrix Loader::matrix_from_rows(const schema::Linear& linear, size_t outputs, size_t inputs,
                                      const char* name) {
  const std::span<const int8_t> weights = claim(linear.weights(), outputs, inputs, name);
  for (size_t i = 0; verifying() && i < weights.size(); i += inputs) {
    require(cannot_saturate(weights.subspan(i, inputs)), name, kSaturates);
  }
  verify_scales(claim(linear.scales(), outputs, 1, name), name);
  verify_floats(claim(linear.bias(), outputs, 1, name), name);

  const Packing& packing = kernels_.gemm->packing;
  auto* panels = memory_.array<std::byte>(packing.bytes(outputs, inputs));
  return panels ? pack(packing, plain_matrix(linear, outputs, inputs), panels) : PackedMatrix{};
}

SparseMatrix Loader::sparse_matrix(const schema::Linear& linear, size_t outputs, size_t inputs,
                                   const char* name) {
  if (!options_.skip_zeros) return {};
  if (!linear.panels()) return sparse_matrix_from_rows(linear, outputs, inputs);
  if (!linear.sparse()) return {};

  // No weight can saturate the sparse kernels, so any will do.
  const schema::SparseWeights& sparse = *linear.sparse();
  const size_t stride = SparseMatrix::stride_for(outputs);
  return {borrow_or_copy_aligned(claim(sparse.weights(), inputs, stride, name)),
          floats(sparse.scales(), stride, 1, name), floats(sparse.bias(), stride, 1, name), stride};
}

SparseMatrix Loader::sparse_matrix_from_rows(const schema::Linear& linear, size_t outputs, size_t inputs) {
  const PlainMatrix matrix = plain_matrix(linear, outputs, inputs);
  const size_t stride = SparseMatrix::stride_for(outputs);
  const auto padded = [&](const float* values) {
    auto* row = memory_.array<float>(stride);
    if (row) std::fill(std::copy_n(values, outputs, row), row + stride, 0.0f);
    return row;
  };
  auto* weights = memory_.array<int8_t>(stride, inputs);
  if (weights) pack_sparse(matrix, weights);
  return {weights, padded(matrix.scales), padded(matrix.bias), stride};
}

}  // namespace enc8::detail
