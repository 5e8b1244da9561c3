#include "heads/head.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace enc8::detail {
namespace {

// So many rows share one pass over the weights.
constexpr size_t kMostRows = 32;

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t widest)
      : x(plan.memory.padded_rows<float>(std::min(plan.rows, kMostRows), widest)),
        y(plan.memory.padded_rows<float>(std::min(plan.rows, kMostRows), widest)),
        spare(plan.memory.padded_rows<float>(std::min(plan.rows, kMostRows), widest)) {}

  Rows<float> x, y, spare;
};

// Takes `count` rows of scratch.x to `out`.
void run_steps(const Head& head, Scratch scratch, size_t count, Rows<float> out, const RowKernels& rows) {
  bool finite = true, written = false;
  for (const HeadStep& step : head.steps) {
    written = &step == &head.steps.back() && step.writes_answer(head.outputs);
    finite &= step.apply(scratch.x, count, written ? out : scratch.y, scratch.spare, rows);
    std::swap(scratch.x, scratch.y);
  }
  for (size_t i = 0; i < count && !written; ++i) std::copy_n(scratch.x[i], head.outputs, out[i]);
  if (!finite) *out[0] = NAN;
}

// The first of `tokens` that follow each other with no gap, and so have evenly spaced rows.
std::span<const Token> first_run(std::span<const Token> tokens) {
  const auto last = std::ranges::adjacent_find(
      tokens, [](Token a, Token b) { return a.sample != b.sample || a.index + 1 != b.index; });
  return last == tokens.end() ? tokens : std::span(tokens.begin(), last + 1);
}

}  // namespace

void Head::plan_scratch(const ScratchPlan& plan) const { static_cast<void>(Scratch(plan, widest)); }

void Head::apply(TokenRows<const float> hidden, const KeyList& tokens, size_t samples, size_t prompt,
                 TokenRows<float> out, const Team& team) const {
  const size_t total = pools() ? samples : tokens.all().size();
  if (total == 0) return;
  const size_t group = std::min({kMostRows, team.leader().tile_rows, divide_up(total, team.size())});
  team.for_each_index(divide_up(total, group), [&](size_t index, Worker& worker) {
    const RowKernels& rows = *worker.kernels.rows;
    const auto scratch = worker.scratch<Scratch>(widest);
    const size_t first = index * group, count = std::min(group, total - first);
    if (pools()) {
      for (size_t i = 0; i < count; ++i)
        pooling.apply(hidden, tokens.of_sample(first + i), prompt, scratch.x[i], rows);
      return run_steps(*this, scratch, count, Rows<float>{out.first, out.sample_stride}.from(first), rows);
    }
    for (std::span<const Token> left = tokens.all().subspan(first, count); !left.empty();) {
      const std::span<const Token> run = first_run(left);
      for (size_t i = 0; i < run.size(); ++i) std::copy_n(hidden[run[i]], pooling.width, scratch.x[i]);
      run_steps(*this, scratch, run.size(), {out[run[0]], out.token_stride}, rows);
      left = left.subspan(run.size());
    }
  });
}

}  // namespace enc8::detail
