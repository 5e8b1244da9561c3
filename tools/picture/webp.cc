// WebP, through libwebp's decoder of animations, which takes still pictures too. Pillow uses the same.

#include <webp/demux.h>

#include <memory>
#include <string>

#include "io/error.h"
#include "picture/stored_picture.h"

namespace enc8::tools {
namespace {

constexpr const char* kDamaged = "it is cut short or damaged";

std::string read_chunk(const WebPDemuxer* file, const char* name) {
  WebPChunkIterator found;
  if (WebPDemuxGetChunk(file, name, 1, &found) == 0) return {};
  std::string contents(as_text(std::as_bytes(std::span(found.chunk.bytes, found.chunk.size))));
  WebPDemuxReleaseChunkIterator(&found);
  return contents;
}

}  // namespace

StoredPicture decode_webp(Bytes file) {
  const WebPData data{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) throw Error(kDamaged);
  const Extent extent = checked_extent(features.height, features.width);

  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas;
  uint8_t* rgba = nullptr;  // the decoder owns it
  int timestamp = 0;
  if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      Extent{canvas.canvas_height, canvas.canvas_width} != extent ||
      WebPAnimDecoderGetNext(decoder.get(), &rgba, &timestamp) == 0) {
    throw Error(kDamaged);
  }
  // Around a small first frame the canvas is clear, but Pillow shows it black if the file declares no alpha.
  if (features.has_alpha == 0) {
    for (size_t i = 0; i < extent.height * extent.width; ++i) rgba[i * kRgbaChannels + 3] = kOpaque;
  }

  const WebPDemuxer* chunks = WebPAnimDecoderGetDemuxer(decoder.get());
  return {lay_on_white(extent, rgba),
          {.exif = read_chunk(chunks, "EXIF"), .xmp = read_chunk(chunks, "XMP ")}};
}

}  // namespace enc8::tools
