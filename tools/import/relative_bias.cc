#include "import/relative_bias.h"

#include <algorithm>
#include <cmath>

namespace enc8::tools {
namespace {

constexpr size_t kMaxDistance = 16384;

// Some distances lie exactly between two buckets, so each step is rounded to float where PyTorch rounds it.
size_t bucket_of(size_t distance, const Buckets& buckets) {
  const size_t half = buckets.count / 2, exact = half / 2;
  if (distance < exact) return distance;
  const float ratio = static_cast<float>(distance) / static_cast<float>(exact);
  const double largest_ratio = static_cast<double>(buckets.max_distance) / static_cast<double>(exact);
  const float share =
      static_cast<float>(std::log(double{ratio})) / static_cast<float>(std::log(largest_ratio));
  return std::min(exact + static_cast<size_t>(share * static_cast<float>(half - exact)), half - 1);
}

}  // namespace

void use_relative_bias(Reading& reading, const Weights& table, const Buckets& buckets) {
  FloatModel& model = reading.model;
  if (table.rows < buckets.count || table.columns != model.config.heads) {
    throw Error("relative_attention_bias has shape (", table.rows, ", ", table.columns, "); expected (",
                buckets.count, ", ", model.config.heads, ")");
  }
  const size_t reach = buckets.max_distance;
  if (buckets.count < 4 || reach <= buckets.count / 4 || reach > kMaxDistance) {
    throw Error("relative_attention_num_buckets is ", buckets.count,
                " and relative_attention_max_distance is ", reach,
                "; enc8 takes at least 4 buckets, and a distance above a quarter of their number, up to ",
                kMaxDistance);
  }

  const Matrix by_bucket = table.read();
  model.config.relative_bias = true;
  model.relative_bias = {table.columns, 2 * reach + 1};
  for (size_t i = 0; i <= 2 * reach; ++i) {
    const size_t bucket =
        i < reach ? buckets.count / 2 + bucket_of(reach - i, buckets) : bucket_of(i - reach, buckets);
    for (size_t head = 0; head < table.columns; ++head)
      model.relative_bias.row(head)[i] = by_bucket.row(bucket)[head];
  }
  reading.report("relative bias", std::to_string(buckets.count) + " buckets",
                 "up to a distance of " + std::to_string(reach));
}

}  // namespace enc8::tools
