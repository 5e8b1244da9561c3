#include "enc8/tokenizer.h"

#include "base/fail.h"
#include "model_generated.h"
#include "text/encode.h"
#include "text/table.h"

namespace enc8 {
namespace {

text::Table view(const void* table) {
  return text::Table::view(*static_cast<const schema::WordPiece*>(table));
}

}  // namespace

Result<Tokenizer> Tokenizer::open(const Model& model) {
  const Config& config = model.config();
  if (config.input != InputKind::kTokens) {
    return detail::fail(Code::kUnsupported,
                        "this model has no tokenizer: it takes neither text nor token ids");
  }
  const schema::WordPiece* table = schema::GetModel(model.bytes().data())->tokenizer();
  if (!table)
    return detail::fail(Code::kUnsupported, "this model has no tokenizer: it takes token ids, not text");
  ENC8_TRY(view(table).verify(config.vocabulary, config.max_tokens));
  return Tokenizer(table);
}

size_t Tokenizer::max_tokens() const { return view(table_).max_tokens; }

int32_t Tokenizer::padding_id() const { return static_cast<int32_t>(view(table_).padding_id); }

Result<size_t> Tokenizer::encode(std::string_view text, std::span<int32_t> ids,
                                 const TextOptions& options) const {
  return text::encode(view(table_), text, ids, options);
}

Result<size_t> Tokenizer::encode_pair(std::string_view first, std::string_view second, std::span<int32_t> ids,
                                      std::span<int32_t> types, const TextOptions& options) const {
  return text::encode_pair(view(table_), first, second, ids, types, options);
}

}  // namespace enc8
