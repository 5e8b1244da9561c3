#pragma once

// Takes texts of any length through a head that gives logits for each token. A text is read once, and cut
// into windows that overlap. Windows run in batches, whether they come from one text or from many.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/memory_plan.h"
#include "enc8/text_session.h"
#include "text/table.h"
#include "text/text_batch.h"

namespace enc8::text {

// A token of a window. Like all that a session holds, it has the same size on every CPU.
struct Piece {
  uint64_t start, end;  // in the text's bytes
  int32_t id;
  bool starts_word;
};

struct Window {
  static constexpr size_t kMaxOverlap = 128;

  const float* logits_of(size_t piece) const { return row_logits + (first_piece + piece) * labels; }

  // The bytes from the start of one piece to the end of another, without the spaces around them.
  std::string_view text_between(size_t first, size_t last) const;

  size_t index;  // of the text
  std::string_view text;
  std::span<const Piece> pieces;
  // So many first pieces are the last of the window before, and so many last ones the first of the next.
  size_t overlap;
  bool is_first, is_last;  // of its text
  bool ends_in_word;

  const float* row_logits;  // of the whole row, with the special tokens and the question
  size_t first_piece;       // in the row
  size_t labels;
};

// Gets every window of every text, in order. A text without tokens has one, with no pieces.
class WindowReader {
 public:
  virtual void read(const Window& window) = 0;

 protected:
  ~WindowReader() = default;
};

class Windows {
 public:
  // What a call works with.
  struct Job {
    // Single texts, or pairs of which the first is repeated in each window of the second.
    const Texts& texts;
    size_t tokens;   // in a row, at most
    size_t overlap;  // at most Window::kMaxOverlap; it shrinks to three quarters of a text's room
    const Table& table;
    Session& session;
    TextBatch& batch;
    const Interrupt& interrupt;
    WindowReader& reader;
  };

  // Takes no memory for a model with another head.
  Windows(detail::MemoryPlan& memory, const Config& config, const Limits& limits);

  TextStatus run(const Job& job);

 private:
  // What is known of a row of the batch before it has run.
  struct Row {
    uint64_t index;
    uint32_t first_piece, pieces;
    uint32_t overlap;
    bool is_first, is_last, ends_in_word;
  };

  Result<size_t> write_opening(const Job& job, size_t index) const;
  TextStatus cut_text(const Job& job, size_t index, size_t opening);
  void add_row(const Job& job, const Row& row) const;
  TextStatus run_batch(const Job& job) const;
  Piece* pieces_of(size_t row) const { return pieces_ + row * stride_; }

  size_t stride_;
  int32_t* opening_;  // the ids that come before each window of the text at hand
  Piece* pieces_;
  Row* rows_;
  float* logits_;
};

}  // namespace enc8::text
