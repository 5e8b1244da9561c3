#pragma once

// From tokens' logits to answers, as the pipeline of transformers 4.57 does it. In each window, a span of
// tokens scores the product of two softmaxes: that the answer starts there, and that it ends there. The best
// spans are widened to whole words, and those that read the same add up their scores, across windows too.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "enc8/spans.h"
#include "text/windows.h"

namespace enc8::text {

class AnswerFinder final : public WindowReader {
 public:
  static constexpr size_t kWindowTokens = 384;

  // `opens` says that a row starts with a special token. `out` has an answer for each text.
  AnswerFinder(const AnswerOptions& options, bool opens, std::span<Answer> out)
      : options_(options), opens_(opens), out_(out) {}

  void read(const Window& window) override;

 private:
  struct Candidate {
    std::string_view text;
    float score = 0;
  };

  void add(const Candidate& candidate);

  AnswerOptions options_;
  bool opens_;
  std::span<Answer> out_;

  // Once it is full, the weakest gives way.
  std::array<Candidate, 256> candidates_;
  size_t count_ = 0;
  float no_answer_score_ = 0;  // the lowest of any window
};

}  // namespace enc8::text
