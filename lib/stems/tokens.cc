// Token ids: norm(word + type + position). A model may go without any of these but the word.

#include <algorithm>
#include <optional>

#include "nn/load.h"
#include "stems/added_positions.h"
#include "stems/stem.h"

namespace enc8::detail {
namespace {

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t width)
      : word(plan.memory.padded_row<float>(width)), ones(plan.memory.array<float>(width)) {}

  float* word;
  float* ones;  // the gains of the words' Hadamard transform, since their real gains come after it
};

// Format 1 does not record it, but its tokenizer or RoBERTa's positions may show it.
int32_t tokenizer_padding_id(const schema::Model& file, const schema::TokenInput& from) {
  if (file.version() > 1) return std::max<int32_t>(from.tokenizer_padding_id(), -1);
  const schema::Tokenizer* tokenizer = file.tokenizer();
  if (!tokenizer) return std::max<int32_t>(from.padding_id(), -1);
  const uint32_t id = tokenizer->padding_id();
  const bool has_other_use =
      id == tokenizer->start_id() || id == tokenizer->separator_id() || id == tokenizer->unknown_id();
  return has_other_use || id > INT32_MAX ? -1 : static_cast<int32_t>(id);
}

Status check_index(const char* name, const Tensor<int32_t>& tensor, size_t flat_index, size_t count) {
  const int32_t value = tensor.values[flat_index];
  if (value >= 0 && static_cast<size_t>(value) < count) return {};
  return fail(Code::kBadArgument, "{} holds {} at {}, outside the model's 0 to {}", name, value,
              unravel_index(tensor.shape, flat_index), count - 1);
}

// RoBERTa gives its padding id the position of that number, and counts the other tokens on from there.
class PositionCounter {
 public:
  // If `reserved_id` is negative, a token's position is its index.
  PositionCounter(TokenRows<const int32_t> ids, int32_t reserved_id) : ids_(ids), reserved_id_(reserved_id) {}

  // Tokens are asked about in order.
  size_t position_of(Token token) {
    if (reserved_id_ < 0) return token.index;
    if (token.sample != next_.sample) next_ = {token.sample, 0}, counted_ = 0;
    for (; next_.index <= token.index; ++next_.index) counted_ += *ids_[next_] != reserved_id_;
    return reserved_id_ + (*ids_[token] == reserved_id_ ? 0 : counted_);
  }

 private:
  TokenRows<const int32_t> ids_;
  int32_t reserved_id_;
  Token next_;
  size_t counted_ = 0;  // of the sample's tokens before next_
};

class TokenStem final : public Stem {
 public:
  [[gnu::cold]] static const Stem* load(Loader& load, const schema::Model& file, Config& config) {
    const schema::TokenInput& from = *file.input_as_TokenInput();
    const size_t width = config.width;
    TokenStem stem;
    stem.vocabulary_ = load.size(from.word_scales()->size(), INT32_MAX, "the vocabulary");
    stem.words_ = {load.bytes(from.words(), stem.vocabulary_, width, "the word table"), width};
    stem.word_scales_ = load.scales(from.word_scales(), stem.vocabulary_, "the word table");
    stem.word_gains_ = load.floats(from.gains(), width, 1, "the word table");
    stem.hadamard_block_ = load_hadamard_block(load, from.rotation(), width, "the word table");
    if (from.types()) stem.types_ = load_embeddings(load, from.types(), width, "the type table");
    stem.positions_ = {load, from.positions(), from.sinusoid(), width};
    if (from.norm())
      stem.norm_ = load_norm(load, *from.norm(), width, config.epsilon, "the embeddings' norm");

    const size_t positions =
        from.positions() ? stem.positions_.count() : load_token_limit(load, from.max_tokens());
    const size_t reserved = from.padding_id() < 0 ? 0 : static_cast<size_t>(from.padding_id()) + 1;
    const bool any_length = positions == 0 && reserved == 0 && !file.tokenizer();
    load.require(any_length || reserved < positions, "the padding id", "leaves no positions");
    stem.reserved_id_ = from.padding_id();
    config.input = InputKind::kTokens;
    config.max_tokens = stem.max_tokens_ = positions - reserved;
    config.padding_id = stem.padding_id_ = tokenizer_padding_id(file, from);
    config.vocabulary = stem.vocabulary_;
    config.token_types = stem.types_.count;
    return load.memory().object(stem);
  }

  [[gnu::cold]] Result<Extent> check_shapes(const Inputs& inputs) const override {
    if (inputs.src.given()) return fail(Code::kBadArgument, "this model takes token ids, not src");
    ENC8_TRY(refuse_pos(inputs));
    const Shape& shape = inputs.ids.shape;
    if (shape.rank != 2) return fail(Code::kBadShape, "ids has shape {}; expected (batch, tokens)", shape);
    if (max_tokens_ != 0 && shape[1] > max_tokens_) {
      return fail(Code::kOverLimit, "ids has {} tokens, and the model has positions for {}", shape[1],
                  max_tokens_);
    }
    if (inputs.token_types.given()) {
      if (inputs.token_types.shape != shape) {
        return fail(Code::kBadShape, "token_types has shape {}; expected {}", inputs.token_types.shape,
                    shape);
      }
      ENC8_TRY(check_count("token_types", inputs.token_types));
    }
    ENC8_TRY(check_filled("ids", inputs.ids));
    return Extent{shape[0], shape[1]};
  }

  Status check_token(const Inputs& inputs, const Extent& extent, Token token,
                     const RowKernels&) const override {
    const size_t flat_index = token.sample * extent.tokens + token.index;
    ENC8_TRY(check_index("ids", inputs.ids, flat_index, vocabulary_));
    const bool masked =
        inputs.attention_mask.flags.given() || inputs.key_padding_mask.given() || inputs.src_mask.given();
    if (!masked && inputs.ids.values[flat_index] == padding_id_) {
      return fail(
          Code::kBadArgument,
          "ids holds the padding id {} at {}, and there is no mask: pass the tokenizer's attention_mask",
          padding_id_, unravel_index(inputs.ids.shape, flat_index));
    }
    if (!inputs.token_types.given()) return {};
    return check_index("token_types", inputs.token_types, flat_index, std::max<size_t>(types_.count, 1));
  }

  void embed(const Inputs& inputs, const Extent& extent, TokenTile tile, TokenRows<float> out,
             Worker& worker) const override {
    const RowKernels& rows = *worker.kernels.rows;
    const size_t width = words_.stride;
    const auto scratch = worker.scratch<Scratch>(width);
    std::fill_n(scratch.ones, width, 1.0f);
    const TokenRows<const int32_t> ids = token_rows(inputs.ids.values.data(), extent, 1);
    const TokenRows<const int32_t> types = token_rows(inputs.token_types.values.data(), extent, 1);
    PositionCounter counter(ids, reserved_id_);

    for (size_t i = 0; i < tile.size(); ++i) {
      const Token token = tile[i];
      float* x = out[token];
      rows.dequantize(words_[*ids[token]], word_scales_[*ids[token]], width, scratch.word);
      rows.hadamard(scratch.word, {scratch.ones, hadamard_block_}, width, scratch.word);
      rows.multiply(scratch.word, word_gains_, width, x);
      if (types_.count != 0)
        rows.add(x, types_.rows[inputs.token_types.given() ? *types[token] : 0], width, x);
      const float* position = positions_.row(counter.position_of(token), scratch.word);
      if (norm_) {
        worker.expect_finite(i, rows.normalize(x, position, *norm_, width, x));
      } else if (position) {
        rows.add(x, position, width, x);
      }
    }
  }

 private:
  // word = word_gains_ * hadamard(word_scales_[id] * words_[id])
  Rows<const int8_t> words_;
  const float* word_scales_ = nullptr;
  const float* word_gains_ = nullptr;
  size_t hadamard_block_ = 1;

  Embeddings types_;
  AddedPositions positions_;
  std::optional<Norm> norm_;
  size_t vocabulary_ = 0;
  size_t max_tokens_ = 0;
  int32_t reserved_id_ = -1;  // see PositionCounter
  int32_t padding_id_ = -1;   // the tokenizer's
};

}  // namespace

extern const StemType kTokenStem = {TokenStem::load, [](const ScratchPlan& plan, const Config& config) {
                                      static_cast<void>(Scratch(plan, config.width));
                                    }};

}  // namespace enc8::detail
