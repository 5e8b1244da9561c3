// The part of the C API that takes images. enc8.h includes it, and its rules hold here too.

#ifndef ENC8_ENC8_IMAGE_H_
#define ENC8_ENC8_IMAGE_H_

#include "enc8/enc8.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Images: image.h

typedef int32_t enc8_pixel_format;
enum { ENC8_PIXELS_RGB, ENC8_PIXELS_BGR, ENC8_PIXELS_RGBA, ENC8_PIXELS_BGRA, ENC8_PIXELS_GREY };

typedef struct enc8_image {
  const uint8_t* pixels;
  size_t count;  // of bytes
  size_t width, height;
  enc8_pixel_format format;
  size_t stride;  // bytes from one row to the next; 0 if there are none between them
  size_t reserved[6];
} enc8_image;

typedef struct enc8_image_processor {
  void* opaque[4];
} enc8_image_processor;

enc8_status enc8_image_processor_bytes_needed(const enc8_model* model, size_t* bytes);
enc8_status enc8_image_processor_create(const enc8_model* model, enc8_arena* arena,
                                        enc8_image_processor* processor);
enc8_status enc8_image_processor_prepare(enc8_image_processor* processor, const enc8_image* image,
                                         float* pixels, size_t count);

#ifdef __cplusplus
}
#endif

#endif  // ENC8_ENC8_IMAGE_H_
