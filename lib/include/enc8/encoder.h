#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "enc8/arena.h"
#include "enc8/isa.h"
#include "enc8/model.h"
#include "enc8/profile.h"
#include "enc8/status.h"
#include "enc8/tensor.h"
#include "enc8/threads.h"

namespace enc8 {

namespace detail {
struct Network;
struct Workspace;
}  // namespace detail

struct Options {
  Isa isa = Isa::kBest;
  // ReLU models only: use the second layout of each down projection, which lets a run skip ReLU's zeros.
  bool skip_zeros = true;
  // Read the weights where the model's bytes are, with no copy. The bytes must then be aligned to
  // Model::kInPlaceAlignment, and stay as they are for as long as the encoder is in use.
  bool in_place = false;
};

// The largest run that a session must take.
struct Limits {
  static constexpr size_t kMaxBatch = size_t{1} << 16;
  static constexpr size_t kMaxTokens = size_t{1} << 20;
  static constexpr size_t kMaxRows = size_t{1} << 24;  // batch x tokens
  static constexpr size_t kMaxThreads = 256;

  size_t batch = 1;
  size_t tokens = 0;  // per sample; 0 means Config::max_tokens, for a model that has one
  size_t threads = 1;
};

// B samples, T tokens, D wide, H heads. Give `src` or `ids`, as Config::input says. The rest is optional,
// except that Config::positions may call for `pos`, and ids that hold Config::padding_id need a mask.
struct Inputs {
  // Features in `layout`; pixels (B, channels, height, width); or a log-mel spectrogram (B, bins, frames).
  Tensor<float> src = {};
  // For features: added to every layer's queries and keys. Shaped like `src`, with a batch of B or 1.
  Tensor<float> pos = {};
  Tensor<int32_t> ids = {};          // (B, T)
  Tensor<int32_t> token_types = {};  // (B, T); zeros if left out

  HideMask key_padding_mask = {};  // (B, T)
  HideMask src_mask = {};          // (T, T), (B, T, T), (B * H, T, T), or (B, H, T, T) with broadcast
  KeepMask attention_mask = {};    // (B, T), (B, 1, T), (B, T, T), or (B, H, T, T) with broadcast
  bool causal = false;

  Layout layout = Layout::kDefault;   // of features, their `pos` and their output
  bool skip_padded_rows = false;      // spend no time on them; they come out zero
  std::optional<size_t> layers = {};  // stop after this many layers, before any final norm

  // So many first tokens of each sample, the opening one included, are a prompt's. Some models pool without
  // them.
  size_t prompt_tokens = 0;
};

// A model's weights, packed for one ISA. Immutable: any number of sessions and threads may share it. This is
// a handle, valid as long as the arena's buffer is.
class Encoder {
 public:
  // Exactly what `prepare` takes from its arena on this CPU.
  static Result<size_t> bytes_needed(const Model& model, const Options& options = {});

  // Copies all that it needs, so the model's bytes may go afterwards, unless Options::in_place is set.
  static Result<Encoder> prepare(const Model& model, Arena& arena, const Options& options = {});

  const Config& config() const;
  Isa isa() const;

  // The shape that Session::run writes for these inputs: that of features, otherwise (B, T, D).
  Result<Shape> output_shape(const Inputs& inputs) const;

  // Turns one sample's or token's logits into scores, in place: by softmax, by sigmoid or not at all, as the
  // model says.
  void logits_to_scores(std::span<float> logits) const;

 private:
  friend class Session;
  explicit Encoder(const detail::Network* network) : network_(network) {}

  const detail::Network* network_;
};

// Scratch memory for runs of an encoder, one at a time. This is a handle, valid as long as its arena's buffer
// and its encoder's are. No call allocates, and a failed one leaves the session usable. A call made while
// another is at work on the same session is an error.
class Session {
 public:
  // Exactly what `create` takes from its arena on this CPU, for an encoder prepared with `options`.
  static Result<size_t> bytes_needed(const Model& model, const Limits& limits, const Options& options = {});

  // More than one thread needs an executor, which must outlive the session.
  static Result<Session> create(const Encoder& encoder, const Limits& limits, Arena& arena,
                                Executor executor = {});

  // Writes the last hidden state, B x T x D floats. `out` may be the very memory of features in `src`, and
  // must overlap no other input. Only overflow inside the model fails after `out` has been written to.
  Status run(const Inputs& inputs, std::span<float> out);

  // Writes B x Config::embedding_size embeddings, for HeadKind::kPooling. Padding costs no time.
  Status embed(const Inputs& inputs, std::span<float> out);

  // Writes B x Config::labels logits, for HeadKind::kClassifier. Padding costs no time.
  Status classify(const Inputs& inputs, std::span<float> out);

  // Writes B x T x Config::labels logits, for HeadKind::kTokenClassifier and kQuestionAnswering. Those of
  // padding are zeros.
  Status classify_tokens(const Inputs& inputs, std::span<float> out);

  const Config& config() const;
  const Limits& limits() const;  // with `tokens` filled in

  // Later runs add their times to `profile`, until it is set to null.
  void set_profile(Profile* profile);

 private:
  explicit Session(detail::Workspace* workspace) : workspace_(workspace) {}

  detail::Workspace* workspace_;
};

struct ArenaSizes {
  size_t weights = 0;
  size_t scratch = 0;
};

// Sizes that suffice on every supported CPU, for a buffer whose size is fixed at compile time.
Result<ArenaSizes> portable_arena_sizes(const Model& model, const Limits& limits, bool skip_zeros = true,
                                        bool in_place = false);

}  // namespace enc8
