// The tokenizer's calls of enc8_text.h. They go into the library enc8_text.

#include "enc8/tokenizer.h"

#include "c/checks.h"
#include "c/translate.h"
#include "enc8/enc8.h"
#include "text/encode.h"

using namespace enc8;
using namespace enc8::c;

namespace {

enc8_status encode(const enc8_tokenizer* tokenizer, const char* text, size_t size, int32_t* ids,
                   size_t capacity, size_t* count, const TextOptions& options) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_buffer("text", text, size));
  ENC8_REQUIRE(check_buffer("ids", ids, capacity));
  ENC8_REQUIRE(check_pointer("count", count));
  return deliver(load<Tokenizer>(tokenizer).encode({text, size}, {ids, capacity}, options), count);
}

enc8_status encode_pair(const enc8_tokenizer* tokenizer, const char* first, size_t first_size,
                        const char* second, size_t second_size, int32_t* ids, int32_t* types, size_t capacity,
                        size_t* count, const TextOptions& options) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_buffer("first", first, first_size));
  ENC8_REQUIRE(check_buffer("second", second, second_size));
  ENC8_REQUIRE(check_buffer("ids", ids, capacity));
  ENC8_REQUIRE(check_pointer("count", count));
  return deliver(
      load<Tokenizer>(tokenizer).encode_pair({first, first_size}, {second, second_size}, {ids, capacity},
                                             {types, types ? capacity : 0}, options),
      count);
}

}  // namespace

enc8_status enc8_tokenizer_open(const enc8_model* model, enc8_tokenizer* tokenizer) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("tokenizer", tokenizer));
  return deliver(Tokenizer::open(load<Model>(model)), tokenizer);
}

enc8_status enc8_tokenizer_max_tokens(const enc8_tokenizer* tokenizer, size_t* max_tokens) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_pointer("max_tokens", max_tokens));
  *max_tokens = load<Tokenizer>(tokenizer).max_tokens();
  return {};
}

enc8_status enc8_tokenizer_padding_id(const enc8_tokenizer* tokenizer, int32_t* id) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_pointer("id", id));
  *id = load<Tokenizer>(tokenizer).padding_id();
  return {};
}

enc8_status enc8_tokenizer_encode(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                  int32_t* ids, size_t capacity, size_t* count) {
  return encode(tokenizer, text, size, ids, capacity, count, {});
}

enc8_status enc8_tokenizer_encode_pair(const enc8_tokenizer* tokenizer, const char* first, size_t first_size,
                                       const char* second, size_t second_size, int32_t* ids, int32_t* types,
                                       size_t capacity, size_t* count) {
  return encode_pair(tokenizer, first, first_size, second, second_size, ids, types, capacity, count, {});
}

enc8_status enc8_tokenizer_encode_truncated(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                            int32_t* ids, size_t capacity, size_t* count) {
  return encode(tokenizer, text, size, ids, capacity, count, {.truncate = true});
}

enc8_status enc8_tokenizer_encode_pair_truncated(const enc8_tokenizer* tokenizer, const char* first,
                                                 size_t first_size, const char* second, size_t second_size,
                                                 int32_t* ids, int32_t* types, size_t capacity,
                                                 size_t* count) {
  return encode_pair(tokenizer, first, first_size, second, second_size, ids, types, capacity, count,
                     {.truncate = true});
}

enc8_status enc8_tokenizer_tokenize(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                    bool truncate, enc8_token* tokens, size_t capacity, size_t* count) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_buffer("text", text, size));
  ENC8_REQUIRE(check_buffer("tokens", tokens, capacity));
  ENC8_REQUIRE(check_pointer("count", count));
  const text::Table table = text::Table::view(load<Tokenizer>(tokenizer));
  return deliver(text::tokenize(table, {text, size}, std::span(tokens, capacity), {truncate}), count);
}

enc8_status enc8_tokenizer_count_tokens(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                        size_t* count) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_buffer("text", text, size));
  ENC8_REQUIRE(check_pointer("count", count));
  return deliver(load<Tokenizer>(tokenizer).count_tokens({text, size}), count);
}

enc8_status enc8_tokenizer_decode(const enc8_tokenizer* tokenizer, const int32_t* ids, size_t count,
                                  bool keep_special, char* text, size_t capacity, size_t* size) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_buffer("ids", ids, count));
  ENC8_REQUIRE(check_buffer("text", text, capacity));
  ENC8_REQUIRE(check_pointer("size", size));
  return deliver(load<Tokenizer>(tokenizer).decode({ids, count}, {text, capacity}, {keep_special}), size);
}

enc8_status enc8_tokenizer_decoded_size(const enc8_tokenizer* tokenizer, const int32_t* ids, size_t count,
                                        bool keep_special, size_t* size) {
  ENC8_REQUIRE(check_handle("tokenizer", tokenizer));
  ENC8_REQUIRE(check_buffer("ids", ids, count));
  ENC8_REQUIRE(check_pointer("size", size));
  return deliver(load<Tokenizer>(tokenizer).decoded_size({ids, count}, {keep_special}), size);
}
