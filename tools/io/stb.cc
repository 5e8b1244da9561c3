#include "io/stb.h"

#include <cstdlib>

namespace {

thread_local uint64_t largest_buffer = 0;

void* bounded_realloc(void* buffer, size_t size) {
  return size > largest_buffer ? nullptr : std::realloc(buffer, size);
}

}  // namespace

void enc8::tools::limit_stb_buffers(uint64_t size) { largest_buffer = size; }

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_FAILURE_USERMSG
#define STBI_MALLOC(size) std::calloc(1, size)  // a damaged file may leave pixels unwritten
#define STBI_REALLOC bounded_realloc
#define STBI_FREE std::free
#include <stb_image.h>
