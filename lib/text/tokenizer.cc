#include "enc8/tokenizer.h"

#include "base/fail.h"
#include "model_generated.h"
#include "text/decode.h"
#include "text/encode.h"
#include "text/table.h"

namespace enc8 {

using text::Table;

Result<Tokenizer> Tokenizer::open(const Model& model) {
  const Config& config = model.config();
  if (config.input != InputKind::kTokens) {
    return detail::fail(Code::kUnsupported,
                        "this model has no tokenizer: it takes neither text nor token ids");
  }
  const schema::Tokenizer* table = schema::GetModel(model.bytes().data())->tokenizer();
  if (!table)
    return detail::fail(Code::kUnsupported, "this model has no tokenizer: it takes token ids, not text");
  ENC8_TRY(Table::verify(*table, config.vocabulary, config.max_tokens));
  return Tokenizer(table);
}

size_t Tokenizer::max_tokens() const { return Table::view(*this).max_tokens; }

int32_t Tokenizer::padding_id() const { return static_cast<int32_t>(Table::view(*this).padding_id); }

Result<size_t> Tokenizer::encode(std::string_view text, std::span<int32_t> ids,
                                 const TextOptions& options) const {
  return text::encode(Table::view(*this), text, ids, options);
}

Result<size_t> Tokenizer::encode_pair(std::string_view first, std::string_view second, std::span<int32_t> ids,
                                      std::span<int32_t> types, const TextOptions& options) const {
  return text::encode_pair(Table::view(*this), first, second, ids, types, options);
}

Result<size_t> Tokenizer::tokenize(std::string_view text, std::span<Token> tokens,
                                   const TextOptions& options) const {
  return text::tokenize(Table::view(*this), text, tokens, options);
}

Result<size_t> Tokenizer::count_tokens(std::string_view text) const {
  return text::count_tokens(Table::view(*this), text);
}

Result<size_t> Tokenizer::decode(std::span<const int32_t> ids, std::span<char> text,
                                 const DecodeOptions& options) const {
  return text::decode(Table::view(*this), ids, text, options);
}

Result<size_t> Tokenizer::decoded_size(std::span<const int32_t> ids, const DecodeOptions& options) const {
  return text::decoded_size(Table::view(*this), ids, options);
}

}  // namespace enc8
