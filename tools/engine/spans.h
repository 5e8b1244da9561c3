#pragma once

// Entities and answers as JSON and Python give them, with offsets in code points.

#include <cstddef>
#include <string_view>
#include <vector>

#include "enc8/text_session.h"

namespace enc8::tools {

// Its label lies in the model's bytes, and its text in the caller's. An answer has no label.
struct TextSpan {
  std::string_view label, text;
  float score = 0;
  size_t start = 0, end = 0;
};

// Each gives `out` an element for each text or pair.
TextStatus tag_texts(TextSession& session, const Strings& texts, const TagOptions& options,
                     std::vector<std::vector<TextSpan>>& out);
TextStatus answer_questions(TextSession& session, const Texts& pairs, const AnswerOptions& options,
                            std::vector<TextSpan>& out);

}  // namespace enc8::tools
