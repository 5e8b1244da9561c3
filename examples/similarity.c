// Ranks sentences by how close in meaning they are to a query, with a sentence-transformers model.
//
//   similarity minilm.enc8 "a query" "a sentence" "another sentence"

#include <enc8/enc8.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  enc8_text_session session;
  size_t width;
} Embedder;

typedef struct {
  const char* sentence;
  float similarity;
} Match;

static void die(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(enc8_status status) {
  if (status.code != ENC8_OK) die(status.message);
}

static void* allocate(size_t size) {
  void* memory = malloc(size);
  if (!memory) die("out of memory");
  return memory;
}

static void* read_file(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  const long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (end <= 0) die("cannot read the model");
  *size = (size_t)end;
  void* bytes = allocate(*size);
  if (fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, *size, file) != *size) die("cannot read the model");
  fclose(file);
  return bytes;
}

// The model's bytes and the arena's are in use until the program ends.
static Embedder start(const char* path) {
  size_t size;
  const void* bytes = read_file(path, &size);
  enc8_model model;
  enc8_model_info info;
  check(enc8_model_open(bytes, size, &model));
  check(enc8_model_describe(&model, &info));

  // Any number of sentences can be embedded; `batch` is how many go through the model together.
  const enc8_limits limits = {.batch = 16, .threads = 1};
  size_t weights, scratch;
  check(enc8_encoder_bytes_needed(&model, NULL, &weights));
  check(enc8_text_session_bytes_needed(&model, &limits, NULL, &scratch));

  enc8_arena arena = {allocate(weights + scratch), weights + scratch};
  enc8_encoder encoder;
  Embedder embedder = {.width = info.config.embedding_size};
  check(enc8_encoder_prepare(&model, &arena, NULL, &encoder));
  check(enc8_text_session_create(&model, &encoder, &limits, &arena, NULL, &embedder.session));
  return embedder;
}

static float dot(const float* a, const float* b, size_t width) {
  float sum = 0;
  for (size_t i = 0; i < width; ++i) sum += a[i] * b[i];
  return sum;
}

static float cosine(const float* a, const float* b, size_t width) {
  return dot(a, b, width) / sqrtf(dot(a, a, width) * dot(b, b, width));
}

static int closest_first(const void* a, const void* b) {
  const float difference = ((const Match*)b)->similarity - ((const Match*)a)->similarity;
  return (difference > 0) - (difference < 0);
}

int main(int argc, char** argv) {
  if (argc < 4) die("usage: similarity MODEL QUERY SENTENCE...");
  Embedder embedder = start(argv[1]);
  const size_t width = embedder.width, count = (size_t)argc - 3;

  // Row 0 is the query's.
  const enc8_texts texts = {.first = {.values = (const char* const*)argv + 2, .count = 1 + count}};
  float* embeddings = allocate((1 + count) * width * sizeof(float));
  check(enc8_text_session_embed(&embedder.session, &texts, embeddings, (1 + count) * width, NULL));

  Match* matches = allocate(count * sizeof(Match));
  for (size_t i = 0; i < count; ++i) {
    matches[i] = (Match){argv[3 + i], cosine(embeddings, embeddings + (1 + i) * width, width)};
  }
  qsort(matches, count, sizeof(Match), closest_first);

  puts(argv[2]);
  for (size_t i = 0; i < count; ++i) printf("%6.2f  %s\n", matches[i].similarity, matches[i].sentence);
  return 0;
}
