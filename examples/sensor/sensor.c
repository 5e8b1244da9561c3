// Classifies windows of an accelerometer, with the model compiled in and no heap. It fails unless the logits
// are close to PyTorch's. docs/own-model.md walks through it.

#include "sensor.h"  // from `enc8 convert --header`

#include <enc8/enc8.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "samples.h"

// At least the in_place_arena_bytes of `enc8 inspect sensor.enc8 --tokens 32`.
static unsigned char memory[80 * 1024];

static enc8_model model;
static enc8_session session;

static void check(enc8_status status) {
  if (status.code == ENC8_OK) return;
  fprintf(stderr, "%s\n", status.message);
  exit(1);
}

static void start(void) {
  const enc8_options options = {.in_place = true};
  const enc8_limits limits = {.batch = 1, .tokens = kSteps, .threads = 1};
  enc8_arena arena = {memory, sizeof memory};
  enc8_encoder encoder;
  check(enc8_model_open(sensor_enc8, sensor_enc8_size, &model));
  check(enc8_encoder_prepare(&model, &arena, &options, &encoder));
  check(enc8_session_create(&encoder, &limits, &arena, NULL, &session));
}

// Writes the logits, and returns the best one's label.
static const char* classify(const float* window, float logits[kLabels]) {
  const enc8_inputs inputs = {.src = {window, (size_t)kSteps * kAxes, {3, {1, kSteps, kAxes}}}};
  check(enc8_session_classify(&session, &inputs, logits, kLabels));

  size_t best = 0;
  for (size_t i = 1; i < kLabels; ++i) best = logits[i] > logits[best] ? i : best;
  const char* label;
  check(enc8_model_label(&model, best, &label));
  return label;
}

int main(void) {
  start();
  float worst = 0;
  for (size_t window = 0; window < kWindows; ++window) {
    float logits[kLabels];
    puts(classify(&kSampleWindows[window * kSteps * kAxes], logits));
    for (size_t i = 0; i < kLabels; ++i)
      worst = fmaxf(worst, fabsf(logits[i] - kSampleLogits[window * kLabels + i]));
  }
  printf("The logits are within %.2f of PyTorch's.\n", worst);
  return worst < 0.25f ? 0 : 1;
}
