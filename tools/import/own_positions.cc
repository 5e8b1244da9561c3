#include "import/own_positions.h"

#include <algorithm>
#include <cmath>

#include "import/own_tensors.h"
#include "nn/sinusoid.h"

namespace enc8::tools {
namespace {

constexpr const char* kPositionsFlag = "--add-positions";

bool is_sinusoid(const Weights& table) {
  // For angles of thousands of radians in float32, and for values in float16.
  const auto close = [](float a, float b) { return std::abs(a - b) < 2e-3f; };
  std::vector<float> expected(table.columns);
  const Matrix stored = table.read();
  for (size_t row = 0; row < table.rows; ++row) {
    detail::write_sinusoid(static_cast<double>(row), table.columns, expected.data());
    if (!std::ranges::equal(stored.row(row), expected, close)) return false;
  }
  return true;
}

OwnPositions take_positions(Reading& reading, const std::string& name) {
  const Weights table = take_own_rows(reading, kPositionsFlag, name);
  const std::vector<size_t>& shape = reading.tensors.shape(name);
  const bool sinusoid = is_sinusoid(table);
  return {sinusoid ? Weights() : table, sinusoid, table.rows, shape.size() == 3 && shape[1] > 1};
}

// A buffer that holds the very sinusoid is no leftover, and tells how long a sample may be.
OwnPositions take_sinusoid(Reading& reading) {
  for (const std::string& name : reading.tensors.left_over()) {
    const std::optional<Weights> rows = own_rows(reading, name);
    if (rows && rows->rows > 1 && is_sinusoid(*rows)) return take_positions(reading, name);
  }
  return {.sinusoid = true};
}

}  // namespace

OwnPositions read_own_positions(Reading& reading) {
  const std::optional<std::string>& flag = reading.flags.own.positions;
  if (!flag) {
    reading.report("positions", "none", "no flag. If forward() adds any, pass --add-positions");
    return {};
  }
  OwnPositions positions = flag == "sinusoid"
                               ? take_sinusoid(reading)
                               : take_positions(reading, find_own_tensor(reading, kPositionsFlag, *flag));
  const std::string count = positions.count != 0 ? " of " + std::to_string(positions.count) : "";
  reading.report("positions", (positions.sinusoid ? "sinusoid" : "table") + count, kPositionsFlag);
  return positions;
}

}  // namespace enc8::tools
