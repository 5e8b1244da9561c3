#include "convert/writer.h"

#include <algorithm>

#include "kernels/kernel_set.h"

namespace enc8::tools {
namespace {

detail::PlainMatrix plain_matrix(const QuantizedLinear& linear) {
  return {linear.weights.data(), linear.scales.data(), linear.bias.data(), linear.outputs, linear.inputs};
}

}  // namespace

Writer::VectorOffset<float> Writer::floats(std::span<const float> values) {
  const auto [offset, place] = reserve<float>(values.size());
  std::ranges::copy(values, place.begin());
  return offset;
}

Offset<schema::Norm> Writer::norm(const Affine& source) {
  const auto bias = floats(source.bias);
  const auto weight = floats(source.weight);
  return schema::CreateNorm(builder_, weight, bias);
}

Offset<schema::Dense> Writer::dense(const Affine& source) {
  const auto bias = floats(source.bias);
  const auto weights = floats(source.weight);
  return schema::CreateDense(builder_, weights, bias);
}

Offset<schema::SparseWeights> Writer::sparse(const QuantizedLinear& source) {
  const size_t stride = detail::SparseMatrix::stride_for(source.outputs);
  const auto padded = [&](std::vector<float> values) {
    values.resize(stride);
    return floats(values);
  };
  const auto bias = padded(source.bias);
  const auto scales = padded(source.scales);
  const auto [weights, place] = reserve<int8_t>(source.inputs * stride);
  detail::pack_sparse(plain_matrix(source), place.data());
  return schema::CreateSparseWeights(builder_, weights, scales, bias);
}

Writer::VectorOffset<uint8_t> Writer::corrections(const QuantizedLinear& source) {
  if (source.bits != 7) return 0;
  std::vector<std::byte> panels(detail::kFilePacking.bytes(source.outputs, source.inputs));
  detail::pack(detail::kFilePacking, plain_matrix(source), panels.data());
  const detail::seven_bits::CorrectionLayout layout(source.outputs, source.inputs);
  const auto [offset, place] = reserve<uint8_t>(layout.bytes());
  for (size_t index = 0; index < layout.panels; ++index) {
    const std::byte* panel = &panels[index * detail::kFilePacking.panel_bytes(source.inputs)];
    detail::best_kernels().verify->seven_bits->write_corrections(
        {panel, index, source.outputs, source.inputs, source.rectified},
        std::as_writable_bytes(place).data());
  }
  return offset;
}

Offset<schema::Linear> Writer::linear(const QuantizedLinear& source, VectorOffset<uint8_t> its_corrections,
                                      bool with_sparse) {
  const auto [panels, place] = reserve<uint8_t>(detail::kFilePacking.bytes(source.outputs, source.inputs));
  detail::pack(detail::kFilePacking, plain_matrix(source), std::as_writable_bytes(place).data());
  const auto sparse_table = with_sparse ? sparse(source) : 0;
  const auto gains = source.gains.empty() ? 0 : floats(source.gains);

  schema::LinearBuilder table(builder_);
  table.add_panels(panels);
  table.add_corrections(its_corrections);
  table.add_sparse(sparse_table);
  table.add_gains(gains);
  table.add_rotation(source.transform.block);
  table.add_partial_rotation(source.transform.partial);
  return table.Finish();
}

}  // namespace enc8::tools
