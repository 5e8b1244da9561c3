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
// `text` is `size` bytes of UTF-8 and needs no NUL. Writes the ids and their number. More ids than
// `capacity` or max_tokens get ENC8_OVER_LIMIT.
enc8_status enc8_tokenizer_encode(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                  int32_t* ids, size_t capacity, size_t* count);
// `types` is null, or has the capacity of `ids`.
enc8_status enc8_tokenizer_encode_pair(const enc8_tokenizer* tokenizer, const char* first, size_t first_size,
                                       const char* second, size_t second_size, int32_t* ids, int32_t* types,
                                       size_t capacity, size_t* count);
// The same two calls with TextOptions::truncate: they cut what does not fit.
enc8_status enc8_tokenizer_encode_truncated(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                            int32_t* ids, size_t capacity, size_t* count);
enc8_status enc8_tokenizer_encode_pair_truncated(const enc8_tokenizer* tokenizer, const char* first,
                                                 size_t first_size, const char* second, size_t second_size,
                                                 int32_t* ids, int32_t* types, size_t capacity,
                                                 size_t* count);

// A token, and the bytes of the text that it stands for.
typedef struct enc8_token {
  int32_t id;
  bool starts_word;
  size_t start;
  size_t end;
} enc8_token;

// Writes the tokens of a text of any length, without special ones. More than `capacity` are cut, or get
// ENC8_OVER_LIMIT.
enc8_status enc8_tokenizer_tokenize(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                    bool truncate, enc8_token* tokens, size_t capacity, size_t* count);
enc8_status enc8_tokenizer_count_tokens(const enc8_tokenizer* tokenizer, const char* text, size_t size,
                                        size_t* count);
// Writes the UTF-8 text that `count` ids spell, without a NUL, and its size.
enc8_status enc8_tokenizer_decode(const enc8_tokenizer* tokenizer, const int32_t* ids, size_t count,
                                  bool keep_special, char* text, size_t capacity, size_t* size);
enc8_status enc8_tokenizer_decoded_size(const enc8_tokenizer* tokenizer, const int32_t* ids, size_t count,
                                        bool keep_special, size_t* size);

// ---- From texts to answers: text_session.h

typedef struct enc8_strings {
  const char* const* values;  // UTF-8
  size_t count;
  const size_t* sizes;  // in bytes; null if each string ends with a NUL
} enc8_strings;

typedef struct enc8_texts {
  enc8_strings first;
  enc8_strings second;  // for pairs; a single string on either side goes with each on the other
  bool truncate;
  const char* prompt;  // the name of one of the model's; null for its default, "" for none
  void* reserved[3];   // leave these null
} enc8_texts;

typedef struct enc8_text_session {
  void* opaque[1];
} enc8_text_session;

enc8_status enc8_text_session_bytes_needed(const enc8_model* model, const enc8_limits* limits,
                                           const enc8_options* options, size_t* bytes);
enc8_status enc8_text_session_extra_bytes(const enc8_model* model, const enc8_limits* limits, size_t* bytes);
// `executor` may be null for one thread.
enc8_status enc8_text_session_create(const enc8_model* model, const enc8_encoder* encoder,
                                     const enc8_limits* limits, enc8_arena* arena,
                                     const enc8_executor* executor, enc8_text_session* session);
enc8_status enc8_text_session_max_tokens(const enc8_text_session* session, size_t* max_tokens);
// `culprit` may be null. It gets the index of the text or pair at fault, or SIZE_MAX if none is.
enc8_status enc8_text_session_embed(enc8_text_session* session, const enc8_texts* texts, float* out,
                                    size_t count, size_t* culprit);
enc8_status enc8_text_session_classify(enc8_text_session* session, const enc8_texts* texts, float* out,
                                       size_t count, size_t* culprit);
enc8_status enc8_text_session_score(enc8_text_session* session, const enc8_texts* texts, float* out,
                                    size_t count, size_t* culprit);
// `texts->first` is the one query, and `texts->second` has a text for each of the scores.
enc8_status enc8_text_session_rerank(enc8_text_session* session, const enc8_texts* texts, float* scores,
                                     size_t count, size_t* culprit);
// `requested` may be null, for none.
enc8_status enc8_text_session_set_interrupt(enc8_text_session* session, bool (*requested)(void* context),
                                            void* context);

// ---- Entities and answers: spans.h. Wherever a call takes options, null means the defaults.

typedef int32_t enc8_aggregation;
enum { ENC8_AGGREGATION_FIRST, ENC8_AGGREGATION_SIMPLE };

typedef struct enc8_tag_options {
  enc8_aggregation aggregation;
  size_t reserved[4];
} enc8_tag_options;

typedef struct enc8_entity {
  size_t text;
  const char* label;
  float score;
  size_t start, end;
} enc8_entity;

// `entity` is valid during the call.
typedef void (*enc8_entity_sink)(void* context, const enc8_entity* entity);

// `context` may be null.
enc8_status enc8_text_session_tag(enc8_text_session* session, const enc8_strings* texts,
                                  const enc8_tag_options* options, enc8_entity_sink sink, void* context,
                                  size_t* culprit);

typedef struct enc8_answer_options {
  size_t max_tokens;  // 0 means 15
  bool allow_empty;
  size_t reserved[4];
} enc8_answer_options;

typedef struct enc8_answer {
  float score;
  size_t start, end;
} enc8_answer;

enc8_status enc8_text_session_answer(enc8_text_session* session, const enc8_strings* questions,
                                     const enc8_strings* contexts, const enc8_answer_options* options,
                                     enc8_answer* out, size_t count, size_t* culprit);

#ifdef __cplusplus
}
#endif

#endif  // ENC8_ENC8_TEXT_H_
