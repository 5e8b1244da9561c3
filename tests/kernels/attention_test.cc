#include <cmath>
#include <numeric>

#include "kernel_sets.h"
#include "reference/accuracy.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;

struct HeadProblem {
  // All that is added to one base-2 score.
  double addend(size_t query, size_t key) const {
    if (!ends.empty() && (key < firsts[query] || key >= ends[query])) return -HUGE_VAL;
    return double{key_addends[key]} + (mask.empty() ? 0 : mask[query * keys + key]) + bias_for(query, key);
  }

  double bias_for(size_t query, size_t key) const {
    if (by_distance.empty()) return 0;
    const int64_t reach = std::ssize(by_distance) / 2;
    const int64_t distance = int64_t{query_tokens[query].index} - key_tokens[key].index;
    return by_distance[static_cast<size_t>(reach + std::clamp(distance, -reach, reach))];
  }

  std::vector<float> exact() const {
    std::vector<float> results;
    for (size_t query = 0; query < queries; ++query) {
      std::vector<double> weights(keys);
      for (size_t key = 0; key < keys; ++key) {
        weights[key] =
            std::inner_product(&q[query * size], &q[query * size] + size, &k[key * size], addend(query, key));
      }
      const double top = std::ranges::max(weights);
      if (top == -HUGE_VAL) {
        results.insert(results.end(), size, 0.0f);
        continue;
      }
      double total = 0;
      for (double& weight : weights) total += weight = std::exp2(weight - top);
      for (size_t i = 0; i < size; ++i) {
        double sum = bias[i];
        for (size_t key = 0; key < keys; ++key) sum += weights[key] / total * v[key * size + i];
        results.push_back(static_cast<float>(sum));
      }
    }
    return results;
  }

  size_t queries, keys, size;
  std::vector<float> q, k, v, bias, key_addends;
  std::vector<float> mask;             // queries x keys, or empty
  std::vector<uint32_t> firsts, ends;  // for each query, or empty
  std::vector<float> by_distance;      // or empty, as are these
  std::vector<Token> query_tokens, key_tokens;
  bool seven_bits = false;
};

HeadProblem random_head_problem(Random& random, size_t queries, size_t keys, size_t size) {
  return {queries,
          keys,
          size,
          random.normal(queries * size, 2 / std::sqrt(static_cast<float>(size))),
          random.normal(keys * size),
          random.normal(keys * size),
          random.normal(size),
          std::vector<float>(keys)};
}

// Padded rows, with NaN after each one's end.
struct PaddedRows {
  PaddedRows(const std::vector<float>& values, size_t length)
      : memory(values.size() / length * row_stride<float>(length)),
        rows{memory.data(), row_stride<float>(length)} {
    for (size_t i = 0; i < values.size() / length; ++i) std::copy_n(&values[i * length], length, rows[i]);
  }

  Guarded<float> memory;
  Rows<float> rows;
};

class MatrixMask final : public ScoreMask {
 public:
  explicit MatrixMask(Rows<const float> addends) : addends_(addends) {}

  void fill(size_t query, size_t first_key, size_t keys, float* addends) const override {
    std::copy_n(addends_[query] + first_key, keys, addends);
  }

 private:
  Rows<const float> addends_;
};

// Stores the keys, and then runs the queries, at most `at_once` in each call. `too_large` lists the tokens
// that must be marked, counting the keys first.
std::vector<float> attend(const KernelSet& set, const HeadProblem& problem, size_t at_once = 1000,
                          const std::vector<size_t>& too_large = {}) {
  const AttentionKernel& kernel = *set.attention;
  const size_t size = problem.size, block_bytes = KeyBlock::bytes(size);
  const Guarded<std::byte> blocks(divide_up(problem.keys, kBlockKeys) * block_bytes);
  const Guarded<std::byte> scratch(attention_scratch_bytes(size), 64);
  const Guarded<float> bias(problem.bias), key_addends(problem.key_addends);
  const Guarded<float> by_distance(problem.by_distance);
  const Guarded<uint32_t> firsts(problem.firsts), ends(problem.ends);
  const Guarded<Token> query_tokens(problem.query_tokens), key_tokens(problem.key_tokens);
  const bool ranged = !problem.ends.empty(), biased = !problem.by_distance.empty();
  const Guarded<bool> marks(problem.keys + problem.queries);
  std::ranges::fill(marks.span(), false);
  const PaddedRows q(problem.q, size), k(problem.k, size), v(problem.v, size);

  for (size_t first = 0; first < problem.keys; first += kBlockKeys) {
    auto& block = reinterpret_cast<KeyBlock&>(blocks[first / kBlockKeys * block_bytes]);
    std::fill_n(block.keys(), block_bytes - sizeof block,
                int8_t{-128});  // the worst that unused slots can hold
    const size_t slots = std::min(kBlockKeys, problem.keys - first);
    // Backwards, so that a write past the last slot would spoil a key.
    for (size_t end = slots, slot = 0; end > 0; end = slot) {
      slot = end - std::min(end, at_once);
      const size_t key = first + slot;
      kernel.store({k.rows.from(key), v.rows.from(key), &key_addends[key], end - slot, slot, size,
                    &marks[key], problem.seven_bits},
                   block, scratch.data());
    }
    kernel.seal(slots, size, block);
  }

  for (size_t first = 0; first < problem.queries; first += at_once) {
    const MatrixMask mask(
        {problem.mask.empty() ? nullptr : &problem.mask[first * problem.keys], problem.keys});
    const KeyRanges ranges = ranged ? KeyRanges{&firsts[first], &ends[first]} : KeyRanges{};
    kernel.attend({.rows = q.rows.from(first),
                   .queries = std::min(at_once, problem.queries - first),
                   .too_large = &marks[problem.keys + first],
                   .blocks = {blocks.data(), block_bytes},
                   .keys = problem.keys,
                   .head_size = size,
                   .value_bias = bias.data(),
                   .visible = ranged ? &ranges : nullptr,
                   .mask = problem.mask.empty() ? nullptr : &mask,
                   .bias = {biased ? by_distance.data() : nullptr, problem.by_distance.size() / 2},
                   .query_tokens = biased ? &query_tokens[first] : nullptr,
                   .key_tokens = key_tokens.data(),
                   .seven_bits = problem.seven_bits},
                  scratch.data());
  }

  std::vector<float> results;
  bool next_head_untouched = true;
  for (size_t i = 0; i < problem.queries; ++i) {
    std::copy_n(q.rows[i], size, std::back_inserter(results));
    next_head_untouched &= std::isnan(q.rows[i][size]);
  }
  CHECK(next_head_untouched);
  std::vector<size_t> marked;
  for (size_t i = 0; i < marks.span().size(); ++i) {
    if (marks[i]) marked.push_back(i);
  }
  CHECK(marked == too_large);
  return results;
}

// Four roundings to 7 or 8 bits leave about 35 dB. No single result is off by a tenth of the values'
// deviation.
void check_attention(const KernelSet& set, const HeadProblem& problem) {
  CAPTURE(problem.queries, problem.keys, problem.size);
  const std::vector<float> results = attend(set, problem), exact = problem.exact();
  const tools::Accuracy accuracy = tools::measure_accuracy(results, exact, results.size());
  CHECK(accuracy.median_snr > 30);
  CHECK(accuracy.largest_error < 0.1);
  CHECK(std::ranges::equal(results, exact,
                           [](float result, float wanted) { return wanted != 0 || result == 0; }));
}

// Adds noise to every score, and hides single keys, a whole block and everything from some queries.
void add_random_mask(Random& random, HeadProblem& problem) {
  problem.mask = random.normal(problem.queries * problem.keys, 2);
  for (size_t i = 0; i < problem.mask.size(); ++i) {
    const size_t query = i / problem.keys, block = i % problem.keys / kBlockKeys;
    if (random.chance(0.4) || query % 7 == 3 || block == query / kMaxTileQueries + 1)
      problem.mask[i] = -INFINITY;
  }
}

// From no key to all of them, in uneven steps, as padding makes them.
void make_causal(Random& random, HeadProblem& problem) {
  problem.firsts.assign(problem.queries, 0);
  problem.ends = random.integers<uint32_t>(problem.queries, 0, static_cast<int>(problem.keys));
  problem.ends.front() = 0;
  problem.ends.back() = static_cast<uint32_t>(problem.keys);
  std::ranges::sort(problem.ends);
}

void add_window(Random& random, HeadProblem& problem) {
  make_causal(random, problem);
  for (size_t i = 0; i < problem.queries; ++i)
    problem.firsts[i] = std::max(problem.ends[i], uint32_t{45}) - 45;
}

// `gaps` is the chance of padding before a token. Many distances are past the table's reach.
void add_relative_bias(Random& random, HeadProblem& problem, double gaps) {
  problem.by_distance = random.normal(61, 2);
  std::fill_n(problem.by_distance.begin(), RelativeBias::kPlateau, 0.5f);
  std::fill_n(problem.by_distance.rbegin(), RelativeBias::kPlateau, -1.0f);
  const auto spread = [&](size_t count) {
    std::vector<Token> tokens;
    for (uint32_t index = 0; tokens.size() < count; ++index) {
      if (!random.chance(gaps)) tokens.push_back({0, index});
    }
    return tokens;
  };
  problem.query_tokens = spread(problem.queries);
  problem.key_tokens = spread(problem.keys);
}

TEST_CASE("Attention is close to exact around every tile size") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const size_t count : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 129}) {
    check_attention(set, random_head_problem(random, count, 20, 32));
    check_attention(set, random_head_problem(random, 20, count, 32));
    check_attention(set, random_head_problem(random, 20, 70, count));
  }
}

TEST_CASE("Seven bits cost attention nothing where queries and keys need no more") {
  ON_EVERY_KERNEL_SET;
  if (!set.seven_bits.round_paired) return;  // the others ignore the option
  Random random;
  for (const size_t size : {1, 7, 16, 32, 40, 64}) {
    HeadProblem problem = random_head_problem(random, 47, 131, size);
    problem.seven_bits = true;
    for (std::vector<float>* heads : {&problem.q, &problem.k}) {
      for (size_t first = 0; first < heads->size(); first += size) {
        const std::span<float> head = std::span(*heads).subspan(first, size);
        const float step = std::abs(std::ranges::max(head, {}, [](float x) { return std::abs(x); })) / 63;
        for (float& value : head) value = step * std::round(value / step);
      }
    }
    check_attention(set, problem);
  }
}

TEST_CASE(
    "Attention is as close whatever the sizes of its queries and keys, with a block's slots left over") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (int exponent = -20; exponent <= 20; ++exponent) {
    CAPTURE(exponent);
    HeadProblem problem = random_head_problem(random, 33, 21, 32);
    for (float& value : problem.q) value = std::ldexp(value, exponent);
    for (float& value : problem.k) value = std::ldexp(value, -exponent);
    check_attention(set, problem);
  }
}

TEST_CASE("Attention follows scores that rise or fall by far from block to block") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const float slope : {-1e4f, -1000.0f, -20.0f, 5.0f, 17.0f, 1000.0f, 3000.0f, 1e30f}) {
    CAPTURE(slope);
    // Of the steepest, only the last key counts, since the others' own digits are lost.
    HeadProblem problem = random_head_problem(random, 20, slope > 1e6f ? 257 : 300, 16);
    for (size_t key = 0; key < problem.keys; ++key) {
      problem.key_addends[key] = slope * std::floor(static_cast<float>(key) / 64);
    }
    check_attention(set, problem);
  }
}

TEST_CASE("Attention saturates nothing, and weighs a value of zero like any other") {
  ON_EVERY_KERNEL_SET;
  // Equal magnitudes give the largest sums. A few large channels give the largest pairs of products.
  const size_t size = GENERATE(32, 64, 256, 272);
  const size_t channels = GENERATE_COPY(1, 2, 4, size);
  CAPTURE(channels);
  HeadProblem problem = {2,
                         128,
                         size,
                         std::vector(2 * size, 0.0f),
                         std::vector(128 * size, 0.0f),
                         std::vector(128 * size, 1.0f),
                         std::vector(size, 0.5f),
                         std::vector(128, 0.0f)};
  for (size_t i = 0; i < channels; ++i) {
    problem.q[i] = -3.2f / static_cast<float>(channels);
    problem.q[size + i] = 3.2f / static_cast<float>(channels);
    for (size_t key = 0; key < problem.keys; ++key) problem.k[key * size + i] = key < 40 ? -1 : 1;
  }
  std::fill_n(problem.v.begin(), 20 * size, -1.0f);
  std::fill_n(problem.v.rbegin(), 30 * size, 0.0f);
  problem.seven_bits = GENERATE(false, true);
  check_attention(set, problem);
}

TEST_CASE("Attention applies masks with a query axis, causal ones, and both") {
  ON_EVERY_KERNEL_SET;
  Random random;
  const auto [masked, causal] =
      GENERATE(std::pair{true, false}, std::pair{false, true}, std::pair{true, true});
  CAPTURE(masked, causal);
  for (const size_t keys : {1, 5, 8, 17, 63, 64, 65, 200}) {
    for (const size_t queries : {3, 17, 41}) {
      HeadProblem problem = random_head_problem(random, queries, keys, 24);
      problem.key_addends = random.normal(keys);
      if (masked) add_random_mask(random, problem);
      if (causal) make_causal(random, problem);
      check_attention(set, problem);
    }
  }
}

TEST_CASE("Attention applies windows, a relative bias, and both") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const auto& [queries, keys] : {std::pair(1, 1), {3, 70}, {41, 9}, {100, 200}}) {
    for (const double gaps : {0.0, 0.1}) {
      HeadProblem problem = random_head_problem(random, queries, keys, 16), windowed = problem;
      add_window(random, windowed);
      check_attention(set, windowed);
      for (HeadProblem* each : {&problem, &windowed}) {
        add_relative_bias(random, *each, gaps);
        check_attention(set, *each);
      }
    }
  }
}

TEST_CASE("A causal mask or a window gives the same bits as its matrix, and a mask of zeros as none") {
  ON_EVERY_KERNEL_SET;
  Random random;
  HeadProblem plain = random_head_problem(random, 41, 200, 32);
  const int kind = GENERATE(0, 1, 2);
  if (kind == 1) make_causal(random, plain);
  if (kind == 2) add_window(random, plain);
  HeadProblem spelled_out = plain;
  spelled_out.ends.clear();
  for (size_t i = 0; i < plain.queries * plain.keys; ++i) {
    spelled_out.mask.push_back(static_cast<float>(plain.addend(i / plain.keys, i % plain.keys)));
  }
  CHECK(same_bits(attend(set, spelled_out), attend(set, plain)));
}

TEST_CASE("A hidden key changes no bit, however large or small it is") {
  ON_EVERY_KERNEL_SET;
  Random random;
  HeadProblem problem = random_head_problem(random, 41, 200, 64);
  GENERATE(true, false) ? make_causal(random, problem) : add_random_mask(random, problem);
  problem.seven_bits = GENERATE(false, true);
  const std::vector<float> before = attend(set, problem);
  for (const size_t query : {1, 3, 20, 39}) {
    for (const float magnitude : {0.0f, kLargestHeadValue}) {
      CAPTURE(query, magnitude);
      HeadProblem changed = problem;
      for (size_t i = 0; i < problem.keys * problem.size; ++i) {
        if (problem.addend(query, i / problem.size) > -HUGE_VAL) continue;
        changed.k[i] = std::copysign(magnitude, problem.k[i]);
        changed.v[i] = std::copysign(magnitude, problem.v[i]);
      }
      const std::vector<float> after = attend(set, changed);
      CHECK(same_bits({&after[query * problem.size], problem.size},
                      {&before[query * problem.size], problem.size}));
    }
  }
}

TEST_CASE("A head that is too large, or NaN, is marked and counts as zeros") {
  ON_EVERY_KERNEL_SET;
  const size_t size = GENERATE(5, 32);
  Random random;
  HeadProblem problem = random_head_problem(random, 35, 70, size);
  const std::array heads = {&problem.k[3 * size], &problem.v[69 * size], &problem.q[17 * size]};
  for (float* head : heads) std::fill_n(head, size, 0.0f);
  const std::vector<float> with_zeros = attend(set, problem);
  for (const float bad : {1.1e17f, -INFINITY, NAN}) {
    for (float* head : heads) head[0] = 1, head[size - 1] = bad;
    CHECK(same_bits(attend(set, problem, 1000, {3, 69, 70 + 17}), with_zeros));
  }
}

TEST_CASE("Attention gives the same bits however its keys and queries are grouped") {
  ON_EVERY_KERNEL_SET;
  Random random;
  HeadProblem problem = random_head_problem(random, 41, 150, 40);
  std::fill_n(&problem.q[5 * problem.size], problem.size, 1e5f);  // whose scores take the path for large ones
  if (GENERATE(true, false)) add_random_mask(random, problem);
  if (GENERATE(true, false)) add_window(random, problem);
  add_relative_bias(random, problem, 0.03);
  problem.seven_bits = set.seven_bits.round_paired && GENERATE(false, true);
  const std::vector<float> together = attend(set, problem);
  for (const size_t at_once : {1, 5, 19}) CHECK(same_bits(attend(set, problem, at_once), together));
}

}  // namespace
}  // namespace enc8::testing
