#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/gemm.h"

namespace enc8::detail {

PackedMatrix pack(const Packing& packing, const PlainMatrix& matrix, std::byte* panels) {
  const auto [nr, kr, sr] = packing;
  const size_t inputs = matrix.inputs, padded_inputs = packing.padded_inputs(inputs);
  const size_t shuffled = kr * sr - 1;  // the bits of an input's index that the shuffle may change
  std::memset(panels, 0, packing.bytes(matrix.outputs, inputs));

  for (size_t output = 0; output < matrix.outputs; ++output) {
    const size_t lane = output % nr;
    const int8_t* row = matrix.weights + output * inputs;
    std::byte* const sums = panels + output / nr * packing.panel_bytes(inputs);
    std::byte* const weights = sums + 4 * nr;
    for (size_t step = 0; step < padded_inputs; step += kr) {
      const size_t first = (step & ~shuffled) | ((step + lane * kr) & shuffled);
      if (first < inputs)
        std::memcpy(weights + step * nr + lane * kr, row + first, std::min(kr, inputs - first));
    }
    reinterpret_cast<int32_t*>(sums)[lane] = -std::accumulate(row, row + inputs, int32_t{0});
    auto* const scales = reinterpret_cast<float*>(weights + padded_inputs * nr);
    scales[lane] = matrix.scales ? matrix.scales[output] : 1;
    scales[nr + lane] = matrix.bias ? matrix.bias[output] : 0;
  }
  return {panels, matrix.outputs, inputs};
}

}  // namespace enc8::detail
