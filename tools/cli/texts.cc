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

std::span<const int32_t> Texts::ids(size_t line) {
  const std::string_view text = texts_.lines()[line];
  const size_t length =
      require(pairs_ ? tokenizer_.encode_pair(text, pairs_->lines()[line], line_ids_, line_types_)
                     : tokenizer_.encode(text, line_ids_));
  return std::span(line_ids_).first(length);
}

Inputs Texts::batch(size_t first, size_t count) {
  std::vector<std::pair<std::vector<int32_t>, std::vector<int32_t>>> rows;
  size_t longest = 1;
  for (size_t line = first; line < first + count; ++line) {
    const std::span<const int32_t> row = ids(line);
    rows.emplace_back(std::vector(row.begin(), row.end()),
                      std::vector(line_types_.data(), line_types_.data() + row.size()));
    longest = std::max(longest, row.size());
  }

  const Shape shape = {count, longest};
  ids_.assign(shape.count(), tokenizer_.padding_id());
  types_.assign(shape.count(), 0);
  kept_.assign(shape.count(), 0);
  for (size_t i = 0; i < count; ++i) {
    std::ranges::copy(rows[i].first, &ids_[i * longest]);
    std::ranges::copy(rows[i].second, &types_[i * longest]);
    std::fill_n(&kept_[i * longest], rows[i].first.size(), 1);
  }
  Inputs inputs = {.ids = {ids_, shape}, .attention_mask = {kept_, shape}};
  if (typed_) inputs.token_types = {types_, shape};
  return inputs;
}

}  // namespace enc8::tools
