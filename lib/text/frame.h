#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace enc8::text {

// The special tokens at one place of a frame. There may be none.
struct SpecialIds {
  static constexpr size_t kCapacity = 2;

  std::array<int32_t, kCapacity> ids{};
  size_t count = 0;

  const int32_t* begin() const { return ids.data(); }
  const int32_t* end() const { return ids.data() + count; }
  size_t size() const { return count; }
};

// What a tokenizer puts around texts. One text is `opening text closing`, and a pair is
// `opening first between second closing`.
struct Frame {
  SpecialIds opening;
  SpecialIds between;
  SpecialIds closing;
  // The token type of a pair's second text and of its closing. All else has type 0.
  int32_t second_type = 0;

  size_t size_for_text() const { return opening.size() + closing.size(); }
  size_t size_for_pair() const { return size_for_text() + between.size(); }
};

}  // namespace enc8::text
