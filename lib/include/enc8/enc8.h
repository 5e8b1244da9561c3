// enc8 for C99, and for languages that call C. Each name stands for the C++ one of the same spelling, whose
// header gives the shapes, lifetimes and threading rules. What differs:
//
//   - Every pointer is required unless it says otherwise, and a null one gets ENC8_BAD_ARGUMENT. A buffer may
//     be null if its count is 0. Counts are of values, not bytes.
//   - A handle is a struct in the caller's memory. Copy it freely; only a thread pool is ever destroyed.
//     A call that fails leaves its result as it was, and every call refuses a handle that is all zeros.
//   - Enumerations are int32_t, so that their size is the same under every compiler and in every language.
//   - A struct of zeros has the defaults, apart from the counts in enc8_limits and enc8_grid, and
//     the threads in enc8_detector_limits.
//   - Structs end in `reserved` words, which later versions turn into fields without changing their size.
//     Leave them zero, as any initializer does: `enc8_options options = {.in_place = true};`.

#ifndef ENC8_ENC8_H_
#define ENC8_ENC8_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- Status: status.h

typedef int32_t enc8_code;
enum {
  ENC8_OK,
  ENC8_BAD_MODEL,
  ENC8_NEWER_FORMAT,
  ENC8_ARENA_TOO_SMALL,
  ENC8_BAD_ARGUMENT,
  ENC8_BAD_SHAPE,
  ENC8_OVER_LIMIT,
  ENC8_NOT_FINITE,
  ENC8_UNSUPPORTED,
  ENC8_INTERRUPTED
};

typedef struct enc8_status {
  enc8_code code;
  char message[200];  // ends with a NUL; empty for ENC8_OK
} enc8_status;

// ---- Instruction sets: isa.h

typedef int32_t enc8_isa;
enum {
  ENC8_ISA_BEST,
  ENC8_ISA_SCALAR,
  ENC8_ISA_SSE2,
  ENC8_ISA_SSE41,
  ENC8_ISA_AVX2,
  ENC8_ISA_AVX_VNNI,
  ENC8_ISA_AVX512,
  ENC8_ISA_AVX512_VNNI,
  ENC8_ISA_NEON,
  ENC8_ISA_NEON_DOT,
  ENC8_ISA_NEON_I8MM,
  ENC8_ISA_COUNT
};

const char* enc8_isa_name(enc8_isa isa);  // "unknown" for any other value
bool enc8_isa_supported(enc8_isa isa);
enc8_isa enc8_best_isa(void);

// ---- Models: model.h

enum { ENC8_FORMAT_VERSION = 2, ENC8_MODEL_ALIGNMENT = 8, ENC8_IN_PLACE_ALIGNMENT = 64 };

typedef int32_t enc8_activation;
enum { ENC8_ACTIVATION_RELU, ENC8_ACTIVATION_GELU, ENC8_ACTIVATION_GELU_TANH, ENC8_ACTIVATION_SILU };

typedef int32_t enc8_input_kind;
enum { ENC8_INPUT_FEATURES, ENC8_INPUT_TOKENS, ENC8_INPUT_PIXELS, ENC8_INPUT_MEL };

typedef int32_t enc8_head_kind;
enum {
  ENC8_HEAD_NONE,
  ENC8_HEAD_POOLING,
  ENC8_HEAD_CLASSIFIER,
  ENC8_HEAD_DETECTOR,
  ENC8_HEAD_TOKEN_CLASSIFIER,
  ENC8_HEAD_QUESTION_ANSWERING
};

typedef int32_t enc8_position_kind;
enum { ENC8_POSITIONS_OPTIONAL, ENC8_POSITIONS_SINE_2D, ENC8_POSITIONS_LEARNED_2D };

typedef int32_t enc8_scoring;
enum { ENC8_SCORING_SOFTMAX, ENC8_SCORING_SIGMOID, ENC8_SCORING_IDENTITY };

typedef int32_t enc8_layout;
enum { ENC8_DEFAULT_LAYOUT, ENC8_SEQUENCE_FIRST, ENC8_BATCH_FIRST };

typedef struct enc8_config {
  size_t width, heads, hidden, layers;
  enc8_activation activation;
  bool pre_norm, final_norm;
  float epsilon;

  enc8_input_kind input;
  size_t max_tokens, vocabulary, token_types;
  size_t channels, image_height, image_width, patch_size;
  size_t mel_bins, mel_frames;

  enc8_head_kind head;
  size_t labels;
  enc8_scoring scoring;

  size_t head_size;
  enc8_position_kind positions;
  enc8_layout layout;
  int32_t padding_id;

  size_t queries, shortest_side, longest_side;
  size_t bits;
  size_t embedding_size, prompts;

  bool gated, rms_norm, rotary, relative_bias;
  size_t window;

  size_t prefix_tokens;
  bool feature_stage;
  size_t reserved[14];
} enc8_config;

// Its text lies in the model's bytes.
typedef struct enc8_model_info {
  enc8_config config;
  uint32_t format_version;
  bool has_tokenizer;
  const char* family;
  const char* image_preparation;
  size_t reserved[8];
} enc8_model_info;

typedef struct enc8_model {
  void* opaque[64];
} enc8_model;

enc8_status enc8_model_open(const void* bytes, size_t size, enc8_model* model);
enc8_status enc8_model_describe(const enc8_model* model, enc8_model_info* info);
enc8_status enc8_model_label(const enc8_model* model, size_t index, const char** label);

typedef struct enc8_prompt {
  const char *name, *text;
  bool is_default;
} enc8_prompt;

enc8_status enc8_model_prompt(const enc8_model* model, size_t index, enc8_prompt* prompt);

// ---- Memory: arena.h

// What is left of a buffer. Start with `enc8_arena arena = {buffer, size};`.
typedef struct enc8_arena {
  void* next;
  size_t remaining;
} enc8_arena;

enc8_status enc8_arena_take(enc8_arena* arena, size_t size, const char* purpose, void** taken);

// ---- Threads: threads.h

typedef void (*enc8_task)(void* argument, size_t index);

typedef struct enc8_executor {
  void (*run)(void* context, enc8_task task, void* argument, size_t count);
  void* context;
} enc8_executor;

typedef struct enc8_thread_pool {
  void* opaque[4];
} enc8_thread_pool;

enc8_status enc8_thread_pool_create(size_t threads, enc8_thread_pool* pool);
enc8_status enc8_thread_pool_executor(const enc8_thread_pool* pool, enc8_executor* executor);
// Zeroes the handle. Does nothing for a null or zeroed one.
void enc8_thread_pool_destroy(enc8_thread_pool* pool);

// ---- Profiles: profile.h

typedef int32_t enc8_stage;
enum {
  ENC8_STAGE_INPUT,
  ENC8_STAGE_QUANTIZE,
  ENC8_STAGE_QKV,
  ENC8_STAGE_STORE_KEYS,
  ENC8_STAGE_ATTENTION,
  ENC8_STAGE_OUT,
  ENC8_STAGE_UP,
  ENC8_STAGE_ACTIVATE,
  ENC8_STAGE_DOWN,
  ENC8_STAGE_NORM,
  ENC8_STAGE_CONVOLVE,
  ENC8_STAGE_WINOGRAD,
  ENC8_STAGE_PIXELS,
  ENC8_STAGE_COUNT
};

typedef struct enc8_profile_entry {
  uint64_t nanoseconds, operations;
} enc8_profile_entry;

typedef struct enc8_profile {
  enc8_profile_entry stages[ENC8_STAGE_COUNT];
  enc8_profile_entry reserved[24 - ENC8_STAGE_COUNT];
} enc8_profile;

const char* enc8_stage_name(enc8_stage stage);  // "unknown" for any other value

// ---- Inputs: tensor.h and encoder.h

enum { ENC8_MAX_RANK = 4 };

typedef struct enc8_shape {
  size_t rank;
  size_t dims[ENC8_MAX_RANK];
} enc8_shape;

typedef struct enc8_floats {
  const float* values;
  size_t count;
  enc8_shape shape;
} enc8_floats;

typedef struct enc8_ids {
  const int32_t* values;
  size_t count;
  enc8_shape shape;
} enc8_ids;

typedef struct enc8_flags {
  const uint8_t* values;
  size_t count;
  enc8_shape shape;
} enc8_flags;

// Give at most one. A flag of 1 hides a key. A float is added to the score; -1e4 or less hides the key.
typedef struct enc8_hide_mask {
  enc8_flags flags;
  enc8_floats addends;
} enc8_hide_mask;

typedef struct enc8_inputs {
  enc8_floats src, pos;
  enc8_ids ids, token_types;

  enc8_hide_mask key_padding_mask, src_mask;
  enc8_flags attention_mask;  // 1 keeps a key, 0 hides it
  bool causal;

  enc8_layout layout;
  bool skip_padded_rows;
  bool stop_early;  // after `layers` layers, before any final norm
  size_t layers;
  size_t prompt_tokens;
  size_t reserved[15];
} enc8_inputs;

// ---- Encoders and sessions: encoder.h

// Wherever a call takes options, null means the defaults.
typedef struct enc8_options {
  enc8_isa isa;
  bool no_skip_zeros;
  bool in_place;
  size_t reserved[8];
} enc8_options;

typedef struct enc8_limits {
  size_t batch;
  size_t tokens;  // per sample; 0 means the model's max_tokens
  size_t threads;
  size_t reserved[5];
} enc8_limits;

typedef struct enc8_encoder {
  void* opaque[4];
} enc8_encoder;

enc8_status enc8_encoder_bytes_needed(const enc8_model* model, const enc8_options* options, size_t* bytes);
enc8_status enc8_encoder_prepare(const enc8_model* model, enc8_arena* arena, const enc8_options* options,
                                 enc8_encoder* encoder);
enc8_status enc8_encoder_config(const enc8_encoder* encoder, enc8_config* config);
enc8_status enc8_encoder_isa(const enc8_encoder* encoder, enc8_isa* isa);
enc8_status enc8_encoder_output_shape(const enc8_encoder* encoder, const enc8_inputs* inputs,
                                      enc8_shape* shape);
enc8_status enc8_encoder_logits_to_scores(const enc8_encoder* encoder, float* logits, size_t count);

typedef struct enc8_session {
  void* opaque[4];
} enc8_session;

enc8_status enc8_session_bytes_needed(const enc8_model* model, const enc8_limits* limits,
                                      const enc8_options* options, size_t* bytes);
// `executor` may be null for one thread.
enc8_status enc8_session_create(const enc8_encoder* encoder, const enc8_limits* limits, enc8_arena* arena,
                                const enc8_executor* executor, enc8_session* session);
enc8_status enc8_session_run(enc8_session* session, const enc8_inputs* inputs, float* out, size_t count);
enc8_status enc8_session_embed(enc8_session* session, const enc8_inputs* inputs, float* out, size_t count);
enc8_status enc8_session_classify(enc8_session* session, const enc8_inputs* inputs, float* out, size_t count);
enc8_status enc8_session_classify_tokens(enc8_session* session, const enc8_inputs* inputs, float* out,
                                         size_t count);
// Later runs add their times to `profile`, until it is set to null.
enc8_status enc8_session_set_profile(enc8_session* session, enc8_profile* profile);

typedef struct enc8_arena_sizes {
  size_t weights, scratch;
  size_t reserved[2];
} enc8_arena_sizes;

// The sizes hold for every ISA, whichever `options` names.
enc8_status enc8_portable_arena_sizes(const enc8_model* model, const enc8_limits* limits,
                                      const enc8_options* options, enc8_arena_sizes* sizes);

// ---- Positions: positions.h

typedef struct enc8_grid {
  size_t batch, height, width, channels;
} enc8_grid;

enc8_status enc8_sine_positions_2d(const enc8_grid* grid, const enc8_inputs* inputs, float* out,
                                   size_t count);
enc8_status enc8_sine_positions_1d(size_t tokens, size_t channels, float* out, size_t count);

#ifdef __cplusplus
}
#endif

#include "enc8/enc8_image.h"
#include "enc8/enc8_text.h"

#endif  // ENC8_ENC8_H_
