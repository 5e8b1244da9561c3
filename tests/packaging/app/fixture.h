// The first text of tests/data/encoders/sentence, and the hidden states that PyTorch gave for it.
// Both apps take two arguments: that model, converted, and its cases.safetensors.

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kTokens = 10, kWidth = 32, kValues = kTokens * kWidth };

static const char kText[] = "The cats sat on a mat.";
static const int32_t kIds[kTokens] = {2, 6, 7, 13, 9, 11, 5, 12, 14, 3};

// With room to spare for these files, and for a NUL after them.
typedef struct {
  size_t size;
  uint64_t words[1 << 14];
} File;

static inline void expect(bool condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "%s\n", complaint);
  exit(1);
}

static inline void read_file(const char* path, File* file) {
  FILE* stream = fopen(path, "rb");
  expect(stream, "cannot open a file");
  file->size = fread(file->words, 1, sizeof(file->words) - 1, stream);
  fclose(stream);
}

static inline void expect_pytorchs(const float* actual, const char* cases_path) {
  static File cases;
  read_file(cases_path, &cases);
  const char* header = (const char*)(cases.words + 1);
  const char* offsets = strstr(strstr(header, "\"plain/expected\""), "\"data_offsets\"");
  float expected[kValues];
  // NOLINTNEXTLINE(modernize-use-nullptr): this is C too
  memcpy(expected, header + cases.words[0] + strtol(strchr(offsets, '[') + 1, NULL, 10), sizeof(expected));

  float signal = 0, noise = 0;
  for (int i = 0; i < kValues; ++i) {
    signal += expected[i] * expected[i];
    noise += (actual[i] - expected[i]) * (actual[i] - expected[i]);
  }
  expect(noise * 316 < signal, "the output is not within 25 dB of PyTorch's");
}
