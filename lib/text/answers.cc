#include "text/answers.h"

#include <algorithm>
#include <cmath>

namespace enc8::text {
namespace {

constexpr size_t kStart = 0, kEnd = 1;  // a token's two logits

struct TokenSpan {
  float logit = -INFINITY;  // the sum of its start's and its end's
  size_t first = 0, last = 0;
};

using BestSpans = std::array<TokenSpan, 12>;

// Best first. Those that are left over have no logit.
BestSpans best_spans(const Window& window, size_t max_tokens) {
  BestSpans best;
  for (size_t first = 0; first < window.pieces.size(); ++first) {
    for (size_t last = first; last < window.pieces.size() && last - first < max_tokens; ++last) {
      const float logit = window.logits_of(first)[kStart] + window.logits_of(last)[kEnd];
      if (logit <= best.back().logit) continue;
      best.back() = {logit, first, last};
      for (size_t i = best.size() - 1; i > 0 && logit > best[i - 1].logit; --i)
        std::swap(best[i], best[i - 1]);
    }
  }
  return best;
}

// The logarithm of a softmax's denominator, over the pieces and the opening token.
float log_total(const Window& window, size_t which, bool opens) {
  const float opening = opens ? window.row_logits[which] : -INFINITY;
  float top = opening;
  for (size_t i = 0; i < window.pieces.size(); ++i) top = std::max(top, window.logits_of(i)[which]);
  float total = std::exp(opening - top);
  for (size_t i = 0; i < window.pieces.size(); ++i) total += std::exp(window.logits_of(i)[which] - top);
  return top + std::log(total);
}

std::string_view whole_words(const Window& window, TokenSpan span) {
  while (span.first > 0 && !window.pieces[span.first].starts_word) --span.first;
  while (span.last + 1 < window.pieces.size() && !window.pieces[span.last + 1].starts_word) ++span.last;
  return window.text_between(span.first, span.last);
}

bool read_the_same(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace

void AnswerFinder::read(const Window& window) {
  if (window.is_first) {
    count_ = 0;
    no_answer_score_ = opens_ && options_.allow_empty ? 1 : 0;
  }
  if (!window.pieces.empty()) {
    const float both_totals = log_total(window, kStart, opens_) + log_total(window, kEnd, opens_);
    const float no_answer = window.row_logits[kStart] + window.row_logits[kEnd];
    no_answer_score_ = std::min(no_answer_score_, std::exp(no_answer - both_totals));
    for (const TokenSpan& span : best_spans(window, options_.max_tokens)) {
      if (span.logit != -INFINITY) add({whole_words(window, span), std::exp(span.logit - both_totals)});
    }
  }
  if (!window.is_last) return;

  const std::span<const Candidate> found(candidates_.data(), count_);
  const auto best = std::ranges::max_element(found, {}, &Candidate::score);
  if (found.empty() || best->score < no_answer_score_) {
    out_[window.index] = {.score = no_answer_score_};
    return;
  }
  const auto start = static_cast<size_t>(best->text.data() - window.text.data());
  // An answer that two windows give can add up to more than 1.
  out_[window.index] = {std::min(best->score, 1.0f), start, start + best->text.size()};
}

void AnswerFinder::add(const Candidate& candidate) {
  if (candidate.text.empty()) return;
  for (Candidate& earlier : std::span(candidates_).first(count_)) {
    if (!read_the_same(earlier.text, candidate.text)) continue;
    earlier.score += candidate.score;
    return;
  }
  if (count_ < candidates_.size()) {
    candidates_[count_++] = candidate;
  } else if (Candidate& weakest = *std::ranges::min_element(candidates_, {}, &Candidate::score);
             weakest.score < candidate.score) {
    weakest = candidate;
  }
}

}  // namespace enc8::text
