#pragma once

// stb_image, configured for JPEG and PNG in memory.

#include <cstdint>

#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#include <stb_image.h>

namespace enc8::tools {

// Makes this thread's decoding fail if a buffer grows past `size`. stb inflates a PNG's stream to its end,
// whatever the header gave as the picture's size, and has no other way to be stopped.
void limit_stb_buffers(uint64_t size);

}  // namespace enc8::tools
