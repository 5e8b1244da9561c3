#include "cli/texts.h"

#include <algorithm>

#include "cli/engine.h"

namespace enc8::tools {

Texts::Texts(const Model& model, const Flags& flags)
    : tokenizer_(require(Tokenizer::open(model))),
      typed_(model.config().token_types > 1),
      texts_(flags.text_file) {
  if (flags.pair_file.empty()) return;
  const size_t pairs = pairs_.emplace(flags.pair_file).lines().size();
  if (pairs != size())
    throw Error(flags.text_file, " has ", size(), " lines, but ", flags.pair_file, " has ", pairs);
}

// Into the `row`th max_tokens() of ids_ and types_.
size_t Texts::encode(size_t line, size_t row) {
  const size_t length = max_tokens();
  ids_.resize((row + 1) * length);
  types_.resize(ids_.size());
  const std::span<int32_t> ids = std::span(ids_).last(length), types = std::span(types_).last(length);
  const std::string_view text = texts_.lines()[line];
  return require(pairs_ ? tokenizer_.encode_pair(text, pairs_->lines()[line], ids, types)
                        : tokenizer_.encode(text, ids));
}

std::span<const int32_t> Texts::ids(size_t line) {
  const size_t length = encode(line, 0);
  return std::span(ids_).first(length);
}

// Every row is as long as the limit. That is free: padding is skipped, whatever it holds.
Inputs Texts::batch(size_t first, size_t count) {
  const Shape shape = {count, max_tokens()};
  kept_.assign(shape.count(), 0);
  for (size_t row = 0; row < count; ++row)
    std::fill_n(&kept_[row * max_tokens()], encode(first + row, row), 1);
  Inputs inputs = {.ids = {ids_, shape}, .attention_mask = {kept_, shape}};
  if (pairs_ && typed_) inputs.token_types = {types_, shape};
  return inputs;
}

}  // namespace enc8::tools
