// What C lets a caller get wrong. Each mistake gets a status.

#include "c_api/c_runner.h"
#include "c_api/each_argument.h"

namespace enc8::testing {
namespace {

TEST_CASE("Setting up refuses null pointers and empty handles") {
  CRunner ready("bert");
  const std::span<const std::byte> bytes = ready.converted.file.bytes();
  enc8_arena arena = {ready.buffer.data(), ready.buffer.size()};
  size_t size;
  const char* label;
  void* taken;
  enc8_isa isa;
  check_each_argument(enc8_model_open, bytes.data(), bytes.size(), &ready.model);
  check_each_argument(enc8_model_describe, &ready.model, &ready.info);
  check_each_argument(enc8_model_label, &ready.model, 0, &label);
  check_each_argument(enc8_arena_take, &arena, 0, "nothing", &taken);
  check_each_argument(enc8_portable_arena_sizes, &ready.model, &ready.limits, nullptr, &ready.sizes);
  check_each_argument(enc8_encoder_bytes_needed, &ready.model, nullptr, &size);
  check_each_argument(enc8_encoder_prepare, &ready.model, &arena, nullptr, &ready.encoder);
  check_each_argument(enc8_encoder_config, &ready.encoder, &ready.info.config);
  check_each_argument(enc8_encoder_isa, &ready.encoder, &isa);
  check_each_argument(enc8_session_bytes_needed, &ready.model, &ready.limits, nullptr, &size);
  check_each_argument(enc8_session_create, &ready.encoder, &ready.limits, &arena, nullptr, &ready.session);
  check_each_argument(enc8_session_set_profile, &ready.session, nullptr);

  enc8_thread_pool pool;
  enc8_executor executor;
  check_each_argument(enc8_thread_pool_create, 1, &pool);
  check_each_argument(enc8_thread_pool_executor, &pool, &executor);
  enc8_thread_pool_destroy(&pool);

  arena = {nullptr, ready.buffer.size()};
  check_fails(enc8_encoder_prepare(&ready.model, &arena, nullptr, &ready.encoder), ENC8_BAD_ARGUMENT,
              "arena.next is null");
}

TEST_CASE("Running refuses null pointers and empty handles") {
  CRunner bert("bert"), sentence("sentence");
  const enc8_inputs pairs = bert.inputs(), texts = sentence.inputs(), nothing = {};
  std::vector<float> out(bert.cases.at("plain")["expected"].size());
  enc8_shape shape;
  const enc8_grid grid = {1, 2, 2, 4};
  check_each_argument(enc8_encoder_output_shape, &bert.encoder, &pairs, &shape);
  check_each_argument(enc8_session_run, &bert.session, &pairs, out.data(), out.size());
  check_each_argument(enc8_session_classify, &bert.session, &pairs, out.data(), 12);
  check_each_argument(enc8_encoder_logits_to_scores, &bert.encoder, out.data(), 3);
  check_each_argument(enc8_session_embed, &sentence.session, &texts, out.data(), 128);
  check_each_argument(enc8_sine_positions_2d, &grid, &nothing, out.data(), 16);
  check_each_argument(enc8_sine_positions_1d, 4, 4, out.data(), 16);
}

TEST_CASE("Tokenizing refuses null pointers and empty handles") {
  const CRunner bert("bert");
  enc8_tokenizer tokenizer;
  int32_t ids[8];
  size_t count;
  check_each_argument(enc8_tokenizer_open, &bert.model, &tokenizer);
  check_each_argument(enc8_tokenizer_max_tokens, &tokenizer, &count);
  check_each_argument(enc8_tokenizer_padding_id, &tokenizer, ids);
  check_each_argument(enc8_tokenizer_encode, &tokenizer, "cat", 3, ids, 8, &count);
  check_each_argument(enc8_tokenizer_encode_pair, &tokenizer, "cat", 3, "dog", 3, ids, nullptr, 8, &count);
  enc8_token token;
  char text[8];
  check_each_argument(enc8_tokenizer_tokenize, &tokenizer, "cat", 3, false, &token, 1, &count);
  check_each_argument(enc8_tokenizer_count_tokens, &tokenizer, "cat", 3, &count);
  check_each_argument(enc8_tokenizer_decode, &tokenizer, ids, 2, false, text, sizeof text, &count);
  check_each_argument(enc8_tokenizer_decoded_size, &tokenizer, ids, 2, false, &count);

  require_ok(enc8_tokenizer_encode(&tokenizer, nullptr, 0, ids, 8, &count));
  CHECK(count == 2);
}

TEST_CASE("An input with a count and no values is refused by name") {
  CRunner runner("post-relu");
  enc8_inputs inputs = {};
  const std::pair<size_t&, std::string> counts[] = {{inputs.src.count, "src"},
                                                    {inputs.pos.count, "pos"},
                                                    {inputs.ids.count, "ids"},
                                                    {inputs.token_types.count, "token_types"},
                                                    {inputs.key_padding_mask.flags.count, "key_padding_mask"},
                                                    {inputs.src_mask.addends.count, "src_mask"},
                                                    {inputs.attention_mask.count, "attention_mask"}};
  for (const auto& [count, name] : counts) {
    count = 1;
    check_fails(enc8_session_run(&runner.session, &inputs, nullptr, 0), ENC8_BAD_ARGUMENT, name + " is null");
    count = 0;
  }
}

TEST_CASE("Values outside an enumeration are refused") {
  const int32_t value = GENERATE(INT32_MIN, -1, int32_t{ENC8_ISA_COUNT}, INT32_MAX);
  CRunner runner("post-relu");
  const enc8_options options = {.isa = value};
  const std::string complaint = "isa is " + std::to_string(value);
  enc8_arena arena = {runner.buffer.data(), runner.buffer.size()};
  size_t size;
  check_fails(enc8_encoder_bytes_needed(&runner.model, &options, &size), ENC8_BAD_ARGUMENT, complaint);
  check_fails(enc8_encoder_prepare(&runner.model, &arena, &options, &runner.encoder), ENC8_BAD_ARGUMENT,
              complaint);
  check_fails(enc8_session_bytes_needed(&runner.model, &runner.limits, &options, &size), ENC8_BAD_ARGUMENT,
              complaint);
  check_fails(enc8_portable_arena_sizes(&runner.model, &runner.limits, &options, &runner.sizes),
              ENC8_BAD_ARGUMENT, complaint);
  CHECK_FALSE(enc8_isa_supported(value));
  CHECK(enc8_isa_name(value) == std::string("unknown"));
  CHECK(enc8_stage_name(value == ENC8_ISA_COUNT ? int32_t{ENC8_STAGE_COUNT} : value) ==
        std::string("unknown"));

  enc8_inputs inputs = runner.inputs();
  inputs.layout = value;
  check_fails(enc8_session_run(&runner.session, &inputs, nullptr, 0), ENC8_BAD_ARGUMENT, "layout is");
}

TEST_CASE("A rank past the largest is refused") {
  CRunner runner("post-relu");
  enc8_inputs inputs = runner.inputs();
  inputs.src.shape.rank = SIZE_MAX;
  check_fails(enc8_session_run(&runner.session, &inputs, nullptr, 0), ENC8_BAD_SHAPE, "src has shape");
}

TEST_CASE("A call that fails leaves the arena and its result as they were") {
  const CRunner runner("post-relu");
  std::vector<std::byte> buffer(runner.sizes.weights - 1);
  enc8_arena arena = {buffer.data(), buffer.size()};
  enc8_encoder encoder = runner.encoder;
  check_fails(enc8_encoder_prepare(&runner.model, &arena, nullptr, &encoder), ENC8_ARENA_TOO_SMALL,
              std::to_string(runner.sizes.weights));
  CHECK(arena.next == buffer.data());
  CHECK(arena.remaining == buffer.size());
  CHECK(encoder.opaque[0] == runner.encoder.opaque[0]);
}

}  // namespace
}  // namespace enc8::testing
