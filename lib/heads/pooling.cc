#include "heads/pooling.h"

#include <algorithm>
#include <cmath>

namespace enc8::detail {
namespace {

using Mode = schema::PoolingMode;
using Tokens = std::span<const Token>;

// The last token always stays.
Tokens without_first(Tokens tokens, size_t count) {
  return tokens.subspan(std::min(count, tokens.size() - 1));
}

// The one token that a mode reads, or all that it sums up.
Tokens tokens_for(Mode mode, const Pooling& pooling, Tokens tokens, size_t prompt) {
  const size_t skipped = pooling.skip_prompt ? prompt : 0;
  switch (mode) {
    case Mode::FirstToken: return without_first(tokens, skipped).first(1);
    case Mode::SecondToken: return without_first(without_first(tokens, skipped), 1).first(1);
    case Mode::LastToken: return tokens.last(1);
    default: return without_first(tokens, std::max(skipped, pooling.prefix_tokens));
  }
}

}  // namespace

bool Pooling::picks_tokens() const {
  const auto reads_start = [](Mode mode) { return mode == Mode::FirstToken || mode == Mode::SecondToken; };
  return mode_count == 1 ? reads_start(mode_list[0]) || mode_list[0] == Mode::LastToken
                         : mode_count != 0 && std::ranges::all_of(modes(), reads_start);
}

Tokens Pooling::picked(Tokens tokens, size_t prompt) const {
  const Token *first = &tokens.back(), *last = tokens.data();
  for (const Mode mode : modes()) {
    const Token* token = tokens_for(mode, *this, tokens, prompt).data();
    first = std::min(first, token);
    last = std::max(last, token);
  }
  return {first, last + 1};
}

void Pooling::apply(TokenRows<const float> hidden, Tokens tokens, size_t prompt, float* out,
                    const RowKernels& rows) const {
  for (const Mode mode : modes()) {
    const Tokens read = tokens_for(mode, *this, tokens, prompt);
    std::fill_n(out, width, mode == Mode::Max ? -INFINITY : 0.0f);
    auto divisor = static_cast<float>(read.size());
    if (mode == Mode::Max) {
      for (const Token token : read) {
        std::transform(out, out + width, hidden[token], out, [](float a, float b) { return std::max(a, b); });
      }
      divisor = 1;
    } else if (mode == Mode::WeightedMean) {
      divisor = 0;
      for (const Token token : read) {
        const auto weight = static_cast<float>(token.index - tokens.front().index + 1);
        std::transform(out, out + width, hidden[token], out,
                       [=](float sum, float x) { return sum + weight * x; });
        divisor += weight;
      }
    } else {
      for (const Token token : read) rows.add(out, hidden[token], width, out);
      if (mode == Mode::MeanSqrtLength) divisor = std::sqrt(divisor);
    }
    const float factor = 1 / divisor;
    out = std::transform(out, out + width, out, [=](float value) { return value * factor; });
  }
}

}  // namespace enc8::detail
