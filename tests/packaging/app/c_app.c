// A C99 program that loads and runs a model. The limit on size applies to this one.

#include <enc8/enc8.h>

#include "fixture.h"

static void check(enc8_status status) { expect(status.code == ENC8_OK, status.message); }

int main(int argc, char** argv) {
  static File file;
  static char memory[1 << 20];
  expect(argc == 3, "usage: c_app MODEL CASES");
  read_file(argv[1], &file);

  const enc8_limits limits = {.batch = 1, .tokens = kTokens, .threads = 1};
  enc8_arena arena = {memory, sizeof(memory)};
  enc8_model model;
  enc8_encoder encoder;
  enc8_session session;
  check(enc8_model_open(file.words, file.size, &model));
  check(enc8_encoder_prepare(&model, &arena, NULL, &encoder));
  check(enc8_session_create(&encoder, &limits, &arena, NULL, &session));

  const enc8_inputs inputs = {.ids = {kIds, kTokens, {.rank = 2, .dims = {1, kTokens}}}};
  float out[kValues];
  check(enc8_session_run(&session, &inputs, out, kValues));
  expect_pytorchs(out, argv[2]);

#ifdef WITH_TEXT
  enc8_tokenizer tokenizer;
  int32_t ids[kTokens];
  size_t count;
  check(enc8_tokenizer_open(&model, &tokenizer));
  check(enc8_tokenizer_encode(&tokenizer, kText, strlen(kText), ids, kTokens, &count));
  expect(count == kTokens && memcmp(ids, kIds, sizeof(ids)) == 0, "the ids differ from Hugging Face's");
#endif
  return 0;
}
