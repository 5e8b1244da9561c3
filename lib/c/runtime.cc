// The calls of enc8.h, in its order, apart from the tokenizer's. Each checks its arguments and calls C++.

#include <new>

#include "c/checks.h"
#include "c/translate.h"
#include "enc8/enc8.h"
#include "enc8/encoder.h"
#include "enc8/positions.h"

using namespace enc8;
using namespace enc8::c;

namespace {

// Unlike the other objects, a pool owns something, so it is constructed and destroyed in its handle.
static_assert(sizeof(ThreadPool) <= sizeof(enc8_thread_pool));
const ThreadPool* pool_in(const enc8_thread_pool* handle) {
  return std::launder(reinterpret_cast<const ThreadPool*>(handle));
}

using SessionCall = Status (Session::*)(const Inputs&, std::span<float>);

enc8_status call(SessionCall method, enc8_session* session, const enc8_inputs* inputs, float* out,
                 size_t count) {
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_inputs(inputs));
  ENC8_REQUIRE(check_buffer("out", out, count));
  return to_c((load<Session>(session).*method)(from_c(inputs), {out, count}));
}

}  // namespace

const char* enc8_isa_name(enc8_isa isa) { return isa_name(static_cast<Isa>(isa)); }

bool enc8_isa_supported(enc8_isa isa) { return isa_supported(static_cast<Isa>(isa)); }

enc8_isa enc8_best_isa() { return static_cast<enc8_isa>(best_isa()); }

enc8_status enc8_model_open(const void* bytes, size_t size, enc8_model* model) {
  ENC8_REQUIRE(check_buffer("bytes", bytes, size));
  ENC8_REQUIRE(check_pointer("model", model));
  return deliver(Model::open({static_cast<const std::byte*>(bytes), size}), model);
}

enc8_status enc8_model_describe(const enc8_model* model, enc8_model_info* info) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("info", info));
  const auto opened = load<Model>(model);
  *info = {.config = to_c(opened.config()),
           .format_version = opened.format_version(),
           .has_tokenizer = opened.has_tokenizer(),
           .family = opened.family().data(),
           .image_preparation = opened.image_preparation().data()};
  return {};
}

enc8_status enc8_model_label(const enc8_model* model, size_t index, const char** label) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("label", label));
  *label = load<Model>(model).label(index).data();
  return {};
}

enc8_status enc8_model_prompt(const enc8_model* model, size_t index, enc8_prompt* prompt) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("prompt", prompt));
  const Prompt found = load<Model>(model).prompt(index);
  *prompt = {found.name.data(), found.text.data(), found.is_default};
  return {};
}

enc8_status enc8_arena_take(enc8_arena* arena, size_t size, const char* purpose, void** taken) {
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_pointer("purpose", purpose));
  ENC8_REQUIRE(check_pointer("taken", taken));
  const Result<std::span<std::byte>> bytes = BorrowedArena(arena).take(size, purpose);
  if (bytes) *taken = bytes->data();
  return to_c(bytes.status());
}

enc8_status enc8_thread_pool_create(size_t threads, enc8_thread_pool* pool) {
  ENC8_REQUIRE(check_pointer("pool", pool));
  Result<ThreadPool> created = ThreadPool::create(threads);
  if (created) new (&(*pool = {})) ThreadPool(std::move(*created));
  return to_c(created.status());
}

enc8_status enc8_thread_pool_executor(const enc8_thread_pool* pool, enc8_executor* executor) {
  ENC8_REQUIRE(check_handle("pool", pool));
  ENC8_REQUIRE(check_pointer("executor", executor));
  const auto [run, context] = pool_in(pool)->executor();
  *executor = {run, context};
  return {};
}

void enc8_thread_pool_destroy(enc8_thread_pool* pool) {
  if (!pool || is_empty(*pool)) return;
  pool_in(pool)->~ThreadPool();
  *pool = {};
}

const char* enc8_stage_name(enc8_stage stage) { return stage_name(static_cast<Stage>(stage)); }

enc8_status enc8_encoder_bytes_needed(const enc8_model* model, const enc8_options* options, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(Encoder::bytes_needed(load<Model>(model), from_c(options)), bytes);
}

enc8_status enc8_encoder_prepare(const enc8_model* model, enc8_arena* arena, const enc8_options* options,
                                 enc8_encoder* encoder) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("encoder", encoder));
  BorrowedArena memory(arena);
  return deliver(Encoder::prepare(load<Model>(model), memory, from_c(options)), encoder);
}

enc8_status enc8_encoder_config(const enc8_encoder* encoder, enc8_config* config) {
  ENC8_REQUIRE(check_handle("encoder", encoder));
  ENC8_REQUIRE(check_pointer("config", config));
  *config = to_c(load<Encoder>(encoder).config());
  return {};
}

enc8_status enc8_encoder_isa(const enc8_encoder* encoder, enc8_isa* isa) {
  ENC8_REQUIRE(check_handle("encoder", encoder));
  ENC8_REQUIRE(check_pointer("isa", isa));
  *isa = static_cast<enc8_isa>(load<Encoder>(encoder).isa());
  return {};
}

enc8_status enc8_encoder_output_shape(const enc8_encoder* encoder, const enc8_inputs* inputs,
                                      enc8_shape* shape) {
  ENC8_REQUIRE(check_handle("encoder", encoder));
  ENC8_REQUIRE(check_inputs(inputs));
  ENC8_REQUIRE(check_pointer("shape", shape));
  return deliver(load<Encoder>(encoder).output_shape(from_c(inputs)), shape);
}

enc8_status enc8_encoder_logits_to_scores(const enc8_encoder* encoder, float* logits, size_t count) {
  ENC8_REQUIRE(check_handle("encoder", encoder));
  ENC8_REQUIRE(check_buffer("logits", logits, count));
  load<Encoder>(encoder).logits_to_scores({logits, count});
  return {};
}

enc8_status enc8_session_bytes_needed(const enc8_model* model, const enc8_limits* limits,
                                      const enc8_options* options, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("limits", limits));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(Session::bytes_needed(load<Model>(model), from_c(limits), from_c(options)), bytes);
}

enc8_status enc8_session_create(const enc8_encoder* encoder, const enc8_limits* limits, enc8_arena* arena,
                                const enc8_executor* executor, enc8_session* session) {
  ENC8_REQUIRE(check_handle("encoder", encoder));
  ENC8_REQUIRE(check_pointer("limits", limits));
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_pointer("session", session));
  BorrowedArena memory(arena);
  return deliver(Session::create(load<Encoder>(encoder), from_c(limits), memory, from_c(executor)), session);
}

enc8_status enc8_session_run(enc8_session* session, const enc8_inputs* inputs, float* out, size_t count) {
  return call(&Session::run, session, inputs, out, count);
}

enc8_status enc8_session_embed(enc8_session* session, const enc8_inputs* inputs, float* out, size_t count) {
  return call(&Session::embed, session, inputs, out, count);
}

enc8_status enc8_session_classify(enc8_session* session, const enc8_inputs* inputs, float* out,
                                  size_t count) {
  return call(&Session::classify, session, inputs, out, count);
}

enc8_status enc8_session_classify_tokens(enc8_session* session, const enc8_inputs* inputs, float* out,
                                         size_t count) {
  return call(&Session::classify_tokens, session, inputs, out, count);
}

enc8_status enc8_session_set_profile(enc8_session* session, enc8_profile* profile) {
  static_assert(sizeof(enc8_profile::stages) == sizeof(Profile) &&
                offsetof(enc8_profile_entry, operations) == offsetof(Profile::Entry, operations));
  ENC8_REQUIRE(check_handle("session", session));
  load<Session>(session).set_profile(reinterpret_cast<Profile*>(profile));
  return {};
}

enc8_status enc8_portable_arena_sizes(const enc8_model* model, const enc8_limits* limits,
                                      const enc8_options* options, enc8_arena_sizes* sizes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("limits", limits));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("sizes", sizes));
  const Options wanted = from_c(options);
  return deliver(portable_arena_sizes(load<Model>(model), from_c(limits), wanted.skip_zeros, wanted.in_place),
                 sizes);
}

enc8_status enc8_sine_positions_2d(const enc8_grid* grid, const enc8_inputs* inputs, float* out,
                                   size_t count) {
  ENC8_REQUIRE(check_pointer("grid", grid));
  ENC8_REQUIRE(check_inputs(inputs));
  ENC8_REQUIRE(check_buffer("out", out, count));
  return to_c(sine_positions_2d({grid->batch, grid->height, grid->width, grid->channels}, from_c(inputs),
                                {out, count}));
}

enc8_status enc8_sine_positions_1d(size_t tokens, size_t channels, float* out, size_t count) {
  ENC8_REQUIRE(check_buffer("out", out, count));
  return to_c(sine_positions_1d(tokens, channels, {out, count}));
}
