#pragma once

// Tokenizer's methods, for a table that has passed verify() and need not be part of a model.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/fail.h"
#include "enc8/status.h"
#include "enc8/tokenizer.h"
#include "text/table.h"
#include "text/token_stream.h"

namespace enc8::text {

Result<size_t> encode(const Table& table, std::string_view text, std::span<int32_t> ids,
                      const TextOptions& options = {});

Result<size_t> encode_pair(const Table& table, std::string_view first, std::string_view second,
                           std::span<int32_t> ids, std::span<int32_t> types, const TextOptions& options = {});

Result<size_t> count_tokens(const Table& table, std::string_view text);

Status too_long(const char* name, size_t limit);

// `Out` is Token, or C's struct of the same fields.
template <class Out>
Result<size_t> tokenize(const Table& table, std::string_view text, std::span<Out> out,
                        const TextOptions& options = {}) {
  TokenStream tokens(table, text);
  size_t count = 0;
  while (count < out.size() || !options.truncate) {
    const std::optional<Token> token = tokens.next();
    if (!token) break;
    if (count == out.size()) return too_long("the text", count);
    out[count++] = {token->id, token->starts_word, token->start, token->end};
  }
  ENC8_TRY(tokens.status());
  return count;
}

}  // namespace enc8::text
