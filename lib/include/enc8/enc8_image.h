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

// ---- Detectors: detector.h

typedef struct enc8_box {
  float x0, y0, x1, y1;
} enc8_box;

typedef struct enc8_detection {
  size_t label;
  float score;
  enc8_box box;
  size_t reserved[4];
} enc8_detection;

typedef struct enc8_detector_limits {
  size_t width, height;  // of a camera's frame; both 0 for any photo
  size_t size;           // the shorter side after resizing; 0 means the model's shortest_side
  size_t threads;
  size_t reserved[4];
} enc8_detector_limits;

typedef struct enc8_detector {
  void* opaque[4];
} enc8_detector;

enc8_status enc8_detector_bytes_needed(const enc8_model* model, const enc8_options* options, size_t* bytes);
enc8_status enc8_detector_prepare(const enc8_model* model, enc8_arena* arena, const enc8_options* options,
                                  enc8_detector* detector);
enc8_status enc8_detector_config(const enc8_detector* detector, enc8_config* config);
enc8_status enc8_detector_isa(const enc8_detector* detector, enc8_isa* isa);

typedef struct enc8_detector_session {
  void* opaque[4];
} enc8_detector_session;

enc8_status enc8_detector_session_bytes_needed(const enc8_model* model, const enc8_detector_limits* limits,
                                               const enc8_options* options, size_t* bytes);
// `executor` may be null for one thread.
enc8_status enc8_detector_session_create(const enc8_detector* detector, const enc8_detector_limits* limits,
                                         enc8_arena* arena, const enc8_executor* executor,
                                         enc8_detector_session* session);
// Writes the objects that score above `threshold`, best first, and their number. `objects` has room for
// `capacity` of them. If more are found, which takes a capacity below the model's `queries`, the call fails
// with ENC8_OVER_LIMIT.
enc8_status enc8_detector_session_detect(enc8_detector_session* session, const enc8_image* image,
                                         float threshold, enc8_detection* objects, size_t capacity,
                                         size_t* count);
enc8_status enc8_detector_session_run(enc8_detector_session* session, const enc8_image* image, float* logits,
                                      size_t logits_count, float* boxes, size_t boxes_count);
// Later calls add their times to `profile`, until it is set to null.
enc8_status enc8_detector_session_set_profile(enc8_detector_session* session, enc8_profile* profile);

// The sizes hold for every ISA, whichever `options` names.
enc8_status enc8_portable_detector_sizes(const enc8_model* model, const enc8_detector_limits* limits,
                                         const enc8_options* options, enc8_arena_sizes* sizes);

#ifdef __cplusplus
}
#endif

#endif  // ENC8_ENC8_IMAGE_H_
