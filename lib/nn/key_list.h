#pragma once

#include <cstddef>
#include <span>

#include "base/memory_plan.h"
#include "kernels/attention.h"
#include "nn/sequence.h"

namespace enc8::detail {

// The tokens of a batch that are not padding, sample by sample. Attention sees only these, so padding costs
// it no time and cannot change how keys fall into blocks.
class KeyList {
 public:
  struct Sample {
    size_t first_key = 0;  // in all()
    size_t keys = 0;
    size_t first_block = 0;  // of kBlockKeys keys; each sample starts a block of its own
  };

  KeyList(MemoryPlan& memory, size_t batch, size_t tokens)
      : keys_(memory.array<Token>(tokens, batch)),
        samples_(memory.objects(batch, [](size_t) { return Sample{}; })) {}

  // Samples are started in order, from 0, and each one's tokens are added in order.
  void start_sample(size_t sample) {
    if (sample == 0) count_ = 0;
    started_ = sample + 1;
    const Sample previous = sample == 0 ? Sample{} : samples_[sample - 1];
    samples_[sample] = {count_, 0, previous.first_block + divide_up(previous.keys, kBlockKeys)};
  }

  void add(Token token) {
    keys_[count_++] = token;
    ++samples_[token.sample].keys;
  }

  std::span<const Token> all() const { return {keys_, count_}; }
  size_t samples() const { return started_; }
  const Sample& sample(size_t index) const { return samples_[index]; }
  std::span<const Token> of_sample(size_t index) const {
    return {keys_ + sample(index).first_key, sample(index).keys};
  }

 private:
  Token* keys_;
  std::span<Sample> samples_;
  size_t count_ = 0;
  size_t started_ = 0;
};

}  // namespace enc8::detail
