// JPEG, through libjpeg-turbo with the default settings that Pillow also uses.

#include <algorithm>
#include <cstdio>  // jpeglib.h needs FILE
#include <memory>
#include <string_view>
#include <vector>

// clang-format off: jerror.h needs jpeglib.h
#include <jerror.h>
#include <jpeglib.h>
// clang-format on

#include "io/error.h"
#include "io/limits.h"
#include "picture/stored_picture.h"

namespace enc8::tools {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void throw_error(j_common_ptr decoder) {
  char message[JMSG_LENGTH_MAX];
  decoder->err->format_message(decoder, message);
  throw Error("libjpeg says: ", +message);
}

// Pillow passes over every warning, such as for the stray bytes that cameras leave. But where the file ends
// too soon, libjpeg would fill the rest of the picture with grey.
void refuse_early_end(j_common_ptr decoder, int level) {
  if (level < 0 && decoder->err->msg_code == JWRN_JPEG_EOF) throw Error("it is cut short");
}

void limit_scans(j_common_ptr decoder) {
  if (static_cast<size_t>(reinterpret_cast<j_decompress_ptr>(decoder)->input_scan_number) > kMaxJpegScans) {
    throw Error("it has more than the limit of ", kMaxJpegScans, " scans");
  }
}

// Takes an APP1 segment out of the source, which holds the rest of the file. jpeg_save_markers would do, but
// its time grows with the square of their number.
boolean read_app1(j_decompress_ptr decoder) {
  constexpr auto kExif = "Exif\0\0"sv;
  constexpr auto kXmp = "http://ns.adobe.com/xap/1.0/\0"sv;
  constexpr uint64_t kLengthSize = 2;  // the length counts itself

  jpeg_source_mgr& source = *decoder->src;
  ByteReader file(std::as_bytes(std::span(source.next_input_byte, source.bytes_in_buffer)), "it");
  const uint64_t length = std::max(file.read_big_endian(kLengthSize), kLengthSize);
  const std::string_view segment = as_text(file.take(length - kLengthSize));
  source.skip_input_data(decoder, static_cast<long>(length));

  auto& metadata = *static_cast<PictureMetadata*>(decoder->client_data);
  if (segment.starts_with(kExif)) metadata.exif += segment.substr(kExif.size());  // it may span segments
  if (segment.starts_with(kXmp)) metadata.xmp = segment.substr(kXmp.size());
  return TRUE;
}

void read_row(jpeg_decompress_struct& decoder, uint8_t* row) { jpeg_read_scanlines(&decoder, &row, 1); }

// Adobe stores inks inverted, with 255 for none. Pillow assumes so of every file, with Adobe's marker or not.
void read_cmyk_row(jpeg_decompress_struct& decoder, uint8_t* rgb) {
  constexpr size_t kInks = 4;
  std::vector<uint8_t> inks(decoder.output_width * kInks);
  read_row(decoder, inks.data());
  for (size_t i = 0; i < inks.size(); i += kInks) {
    for (size_t channel = 0; channel < Picture::kChannels; ++channel) {
      *rgb++ = multiply_levels(inks[i + channel], inks[i + 3]);
    }
  }
}

}  // namespace

StoredPicture decode_jpeg(Bytes file) {
  PictureMetadata metadata;
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg_decompress_struct decoder{.err = jpeg_std_error(&errors), .client_data = &metadata};
  errors.error_exit = throw_error;
  errors.emit_message = refuse_early_end;

  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> cleanup(
      &decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  decoder.progress = &progress;
  jpeg_set_marker_processor(&decoder, JPEG_APP0 + 1, read_app1);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_read_header(&decoder, TRUE);

  StoredPicture stored{Picture(checked_extent(decoder.image_height, decoder.image_width)), metadata};
  const bool cmyk = decoder.out_color_space == JCS_CMYK;
  if (!cmyk) decoder.out_color_space = JCS_RGB;
  jpeg_start_decompress(&decoder);
  for (size_t y = 0; y < decoder.output_height; ++y) {
    (cmyk ? read_cmyk_row : read_row)(decoder, stored.picture.pixel(y, 0));
  }
  return stored;  // whatever follows the last row is not read
}

}  // namespace enc8::tools
