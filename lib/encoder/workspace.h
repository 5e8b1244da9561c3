#pragma once

// A session's scratch memory. What grows with the length is the keys and values of one layer, and a few bytes
// of bookkeeping per token. Everything else is one block of rows per thread.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "enc8/encoder.h"
#include "encoder/network.h"
#include "encoder/stopwatch.h"
#include "memory/allotter.h"

namespace enc8::detail {

struct Token {
  uint32_t sample = 0;
  uint32_t index = 0;  // within the sample, counting padding
};

struct TokenState {
  static constexpr uint16_t kSound = UINT16_MAX;

  uint32_t position = 0;       // in a text model's position table
  uint16_t overflow = kSound;  // the step at which the row stopped being finite: 0 is the input stage
  bool padding = false;
  bool computed = false;
};

// Where a sample's unpadded tokens are.
struct SampleKeys {
  size_t first_key = 0;  // in Workspace::keys
  size_t count = 0;
  size_t first_block = 0;  // in Workspace::key_blocks
};

// One thread's memory. All rows are roomy, and there are Workspace::block_rows of each kind.
struct alignas(Allotter::kAlignment) Worker {
  Rows<float> heads;   // as wide as the model: queries, then attention's results; or keys
  Rows<float> deltas;  // as wide as the model: what is added to the residual stream; or values
  Rows<float> wide;    // the feed-forward block's hidden units, or patches; only Workspace::wide_rows of them
  ByteRows narrow_bytes;  // the input of any product but `down`
  ByteRows wide_bytes;    // the input of `down`

  float* staged = nullptr;  // one row, as long as any in narrow_bytes
  float* mixed = nullptr;   // kRowGroup of those
  Nonzeros nonzeros;

  std::byte* attention_scratch = nullptr;
  Stopwatch stopwatch;
};

struct Workspace {
  static constexpr size_t kMaxBlockRows = 128;

  KeyBlock& key_block(size_t block, size_t head) const {
    return *reinterpret_cast<KeyBlock*>(key_blocks[block * network->config.heads + head]);
  }

  const Network* network = nullptr;
  Limits limits;
  Executor executor;
  Profile* profile = nullptr;

  size_t block_rows = 0;
  size_t wide_rows = 0;
  Worker* workers = nullptr;

  TokenState* states = nullptr;  // batch x tokens
  Token* rows = nullptr;         // the tokens that are computed, in order
  uint32_t* visible = nullptr;   // for each of `rows`, how many of its sample's keys are not later than it
  Token* keys = nullptr;         // the tokens that are not padding, in order
  SampleKeys* samples = nullptr;

  Rows<std::byte> key_blocks;                    // a KeyBlock for each head of each 64 keys
  std::atomic<uint32_t>* stored_keys = nullptr;  // for each 64 keys, how many have arrived
  float* hidden_states = nullptr;                // batch x tokens x width, for a model with a head
};

// `limits` has its tokens filled in. Returns null if `memory` only counts.
Workspace* lay_out_workspace(const Config& config, const KernelSet& kernels, const Limits& limits,
                             Allotter& memory);

}  // namespace enc8::detail
