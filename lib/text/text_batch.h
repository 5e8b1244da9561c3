#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/memory_plan.h"
#include "enc8/encoder.h"
#include "enc8/text_session.h"

namespace enc8::text {

// The ids, token types and attention mask of one run, gathered a row at a time.
class TextBatch {
 public:
  struct Row {
    std::span<int32_t> ids, types;
  };

  // `limits` are ones that a Session accepts, with `tokens` filled in. `typed` says that the model takes
  // token types.
  TextBatch(detail::MemoryPlan& memory, const Limits& limits, int32_t padding_id, bool typed);

  size_t size() const { return size_; }
  bool full() const;
  void clear() { size_ = tokens_ = 0; }

  // Of a batch that is not full. Fill the start of both, and then add it.
  Row next_row() const;
  void add_row(size_t length);

  // Pads the rows to the longest. Nothing may be added after this, until clear().
  Inputs pad();

 private:
  Limits limits_;
  int32_t padding_id_;
  bool typed_;

  // Until pad() closes the gaps, rows are limits_.tokens apart.
  int32_t* ids_;
  int32_t* types_;
  uint32_t* lengths_;
  uint8_t* kept_;
  size_t size_ = 0;
  size_t tokens_ = 0;  // of all the rows
};

// To be asked before each batch.
Status check_interrupt(const Interrupt& interrupt);

}  // namespace enc8::text
