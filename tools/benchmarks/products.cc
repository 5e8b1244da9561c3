// Times our dense products beside XNNPACK's on each ISA where we replace it, with the shapes of a model's
// layers. The values are random, and spread about as a Hadamard transform leaves real ones. Only the time of
// avx2_runs.cc depends on that.
//
//   enc8_products MODEL ROWS

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>

#include "base/memory_plan.h"
#include "engine/engine.h"
#include "kernels/kernel_set.h"
#include "kernels/xnnpack.h"

namespace enc8::tools {
namespace {

using namespace detail;

template <class Byte>
void fill_normally(std::span<Byte> bytes, int mean, float deviation) {
  static std::mt19937 engine;
  std::normal_distribution<float> normal(0, deviation);
  for (Byte& byte : bytes)
    byte = static_cast<Byte>(mean + std::clamp(std::lround(normal(engine)), -127L, 127L));
}

double gop_per_second(const GemmKernel& kernel, const PlainMatrix& matrix, size_t count,
                      size_t correction_stride = 0) {
  const size_t in_stride = row_stride<uint8_t>(matrix.inputs), out_stride = row_stride<float>(matrix.outputs);
  const size_t packed_bytes = kernel.packing.bytes(matrix.outputs, matrix.inputs);
  const size_t correction_bytes = divide_up(matrix.outputs, kFilePacking.nr) * correction_stride;
  const size_t spare_bytes = kernel.spare_bytes(count, matrix.inputs);
  std::vector<std::byte> buffer(packed_bytes + correction_bytes + spare_bytes +
                                count * (in_stride + sizeof(float) * out_stride) +
                                6 * MemoryPlan::kAlignment);
  MemoryPlan memory(buffer);
  PackedMatrix packed = pack(kernel.packing, matrix, memory.array<std::byte>(packed_bytes));
  if (correction_bytes != 0)
    packed.corrections = {memory.array<std::byte>(correction_bytes), correction_stride};
  std::byte* spare = memory.array<std::byte>(spare_bytes);
  std::vector<RowScale> scales(count, {128, 1});
  const ByteRows rows = {{memory.array<uint8_t>(in_stride, count), in_stride}, scales.data()};
  const Rows<float> out = {memory.array<float>(out_stride, count), out_stride};
  fill_normally(std::span(rows.bytes.first, count * in_stride), 128, 42);

  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int run = 0; run < 200; ++run) {
    const auto start = std::chrono::steady_clock::now();
    kernel.multiply({rows, count, packed, out, spare});
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return 2 * static_cast<double>(count * matrix.outputs * matrix.inputs) / best.count();
}

void compare(const Path& path, size_t rows) {
  const OpenModel opened(path);
  const size_t width = opened.model.config().width, ffn_size = opened.model.config().hidden;
  std::vector<int8_t> weights(width * std::max(width, ffn_size));
  fill_normally(std::span(weights), 0, 35);
  std::puts("isa          inputs outputs XNNPACK 8 bits 7 bits (Gop/s)");
  for (const Isa isa : kAllIsas) {
    const GemmKernel theirs = xnnpack::replaced_on(isa);
    if (!isa_supported(isa) || !theirs.multiply) continue;
    const KernelSet& ours = *require(select_kernels(isa));
    for (const auto& [outputs, inputs] : {std::pair(width, width), {ffn_size, width}, {width, ffn_size}}) {
      const PlainMatrix matrix = {weights.data(), nullptr, nullptr, outputs, inputs};
      const size_t stride = seven_bits::CorrectionLayout(outputs, inputs).stride(ours.seven_bits.correction);
      const double at_eight = gop_per_second(*ours.gemm, matrix, rows);
      const double at_seven =
          ours.seven_bits.gemm ? gop_per_second(*ours.seven_bits.gemm, matrix, rows, stride) : at_eight;
      std::printf("%-12s %6zu %7zu %7.0f %6.0f %6.0f\n", isa_name(isa), inputs, outputs,
                  gop_per_second(theirs, matrix, rows), at_eight, at_seven);
    }
  }
}

}  // namespace
}  // namespace enc8::tools

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: enc8_products MODEL ROWS");
  enc8::tools::compare(argv[1], std::clamp(std::stoi(argv[2]), 1, 4096));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
