// A camera app: frames in, boxes out, with no heap. The weights run in place from the mapped model file, and
// the arena is static. Frames are raw RGB on standard input, as from `ffmpeg -i VIDEO -f rawvideo -pix_fmt
// rgb24 -`.
//
//   camera detector.enc8 300 200 < data/coffee-300x200.rgb

#include <enc8/detector.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

// `enc8 inspect detector.enc8 --image-size 1920x1080` says how much a camera needs, as in_place_arena_bytes.
std::array<std::byte, 40'000'000> memory;
std::array<uint8_t, size_t{1920} * 1080 * 3> frame;

[[noreturn]] void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(1);
}

template <class T>
T must(const enc8::Result<T>& result) {
  if (!result) fail(result.status().message());
  return *result;
}

std::span<const std::byte> map_file(const char* path) {
  const int file = open(path, O_RDONLY);
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  const void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) fail("cannot map the model file");
  close(file);
  return {static_cast<const std::byte*>(bytes), size};
}

bool read_frame(size_t width, size_t height) {
  const size_t bytes = width * height * 3;
  if (bytes == 0 || bytes > frame.size()) fail("the frame is empty, or larger than 1920 x 1080");
  const size_t read = std::fread(frame.data(), 1, bytes, stdin);
  if (read != 0 && read != bytes) fail("the last frame is cut short: are the width and height right?");
  return read == bytes;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) fail("usage: camera MODEL WIDTH HEIGHT [SIZE] < FRAMES");
  const auto number = [&](int i) -> size_t { return i < argc ? std::strtoul(argv[i], nullptr, 10) : 0; };
  const size_t width = number(2), height = number(3), size = number(4);

  enc8::Arena arena(memory);
  const auto model = must(enc8::Model::open(map_file(argv[1])));
  const auto detector = must(enc8::Detector::prepare(model, arena, {.in_place = true}));
  auto session = must(enc8::DetectorSession::create(detector, {width, height, size}, arena));

  for (size_t i = 0; read_frame(width, height); ++i) {
    for (const auto& [label, score, box] : must(session.detect({frame, width, height}))) {
      std::printf("frame %zu: %s %.2f at %.0f %.0f %.0f %.0f\n", i, model.label(label).data(), score, box.x0,
                  box.y0, box.x1, box.y1);
    }
  }
}
