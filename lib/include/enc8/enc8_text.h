// The part of the C API that is in the library enc8_text. enc8.h includes it, and its rules hold here too.

#ifndef ENC8_ENC8_TEXT_H_
#define ENC8_ENC8_TEXT_H_

#include "enc8/enc8.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Token ids: tokenizer.h

typedef struct enc8_tokenizer {
  void* opaque[1];
} enc8_tokenizer;

enc8_status enc8_tokenizer_open(const enc8_model* model, enc8_tokenizer* tokenizer);
enc8_status enc8_tokenizer_max_tokens(const enc8_tokenizer* tokenizer, size_t* max_tokens);
enc8_status enc8_tokenizer_padding_id(const enc8_tokenizer* tokenizer, int32_t* id);
// `text` is `size` bytes of UTF-8 and needs no NUL. Writes at most `capacity` ids, and their number.
enc8_status enc8_tokenizer_encode(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                  int32_t* ids, size_t capacity, size_t* count);
// `types` is null, or has the capacity of `ids`.
enc8_status enc8_tokenizer_encode_pair(const enc8_tokenizer* tokenizer, const char* first, size_t first_size,
                                       const char* second, size_t second_size, int32_t* ids, int32_t* types,
                                       size_t capacity, size_t* count);

#ifdef __cplusplus
}
#endif

#endif  // ENC8_ENC8_TEXT_H_
