// The image processor's calls of enc8_image.h.

#include "c/checks.h"

using namespace enc8;
using namespace enc8::c;

enc8_status enc8_image_processor_bytes_needed(const enc8_model* model, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(ImageProcessor::bytes_needed(load<Model>(model)), bytes);
}

enc8_status enc8_image_processor_create(const enc8_model* model, enc8_arena* arena,
                                        enc8_image_processor* processor) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_pointer("processor", processor));
  BorrowedArena memory(arena);
  return deliver(ImageProcessor::create(load<Model>(model), memory), processor);
}

enc8_status enc8_image_processor_prepare(enc8_image_processor* processor, const enc8_image* image,
                                         float* pixels, size_t count) {
  ENC8_REQUIRE(check_handle("processor", processor));
  ENC8_REQUIRE(check_image(image));
  ENC8_REQUIRE(check_buffer("pixels", pixels, count));
  return to_c(load<ImageProcessor>(processor).prepare(from_c(image), {pixels, count}));
}
