// PNG, through libpng. It is made as strict as Pillow and no more: a checksum counts only in the chunks
// before the pixels, and after the last pixel the file may end anywhere but in the middle of metadata.

#include <png.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "io/error.h"
#include "io/limits.h"
#include "picture/stored_picture.h"

namespace enc8::tools {
namespace {

constexpr png_uint_32 kIdat = 0x49444154;  // "IDAT"

// ImageMagick writes EXIF as text: an empty line, a line with its name, one with its size, and lines of hex.
std::string parse_raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string digits(text);
  std::erase(digits, '\n');
  std::string bytes(digits.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    uint8_t value = 0;
    std::from_chars(digits.data() + 2 * i, digits.data() + 2 * i + 2, value, 16);
    bytes[i] = static_cast<char>(value);
  }
  return bytes;
}

class PngDecoder {
 public:
  explicit PngDecoder(Bytes file)
      : file_(file, "it"),
        png_(png_create_read_struct_2(PNG_LIBPNG_VER_STRING, nullptr, throw_error, refuse_lost_transparency,
                                      this, allocate, nullptr)),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, read);
  }
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;

  StoredPicture decode() {
    const Extent extent = read_header();
    std::vector<uint8_t> rgba(extent.height * extent.width * kRgbaChannels);
    std::vector<uint8_t*> rows(extent.height);
    for (size_t y = 0; y < rows.size(); ++y) rows[y] = &rgba[y * extent.width * kRgbaChannels];
    try {
      png_read_image(png_, rows.data());
      png_read_end(png_, info_);  // metadata may follow the pixels
    } catch (const Error&) {
      if (!has_every_row() || out_of_memory() || (is_at(PNG_IO_CHUNK_DATA) && !is_in_pixels())) throw;
    }
    return {lay_on_white(extent, rgba.data()), metadata()};
  }

 private:
  // Reads up to the pixels, and asks for them as 8-bit RGBA.
  Extent read_header() {
    const auto keep = [this](int handling, const char* names, int count) {
      png_set_keep_unknown_chunks(png_, handling, reinterpret_cast<png_const_bytep>(names), count);
    };
    keep(PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // every optional chunk but tRNS
    for (const char* text : {"tEXt", "zTXt", "iTXt"}) keep(PNG_HANDLE_CHUNK_AS_DEFAULT, text, 1);
    keep(PNG_HANDLE_CHUNK_ALWAYS, "eXIf", 1);  // raw, since libpng drops one that starts as in a JPEG file
    // Past its own limits libpng drops chunks in silence, or gives a vague message. Ours take their place.
    png_set_chunk_cache_max(png_, 0);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);

    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png_, info_);
    png_set_crc_action(png_, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);

    png_set_expand(png_);
    png_set_strip_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, kOpaque, PNG_FILLER_AFTER);
    return checked_extent(png_get_image_height(png_, info_), png_get_image_width(png_, info_));
  }

  bool has_every_row() const {
    if (png_get_interlace_type(png_, info_) == PNG_INTERLACE_ADAM7) {
      return png_get_current_pass_number(png_) == PNG_INTERLACE_ADAM7_PASSES;
    }
    const png_uint_32 rows = png_get_current_row_number(png_);
    return rows > 0 && rows == png_get_image_height(png_, info_);
  }

  bool is_at(png_uint_32 part_of_chunk) const { return (png_get_io_state(png_) & part_of_chunk) != 0; }
  bool is_in_pixels() const { return png_get_io_chunk_type(png_) == kIdat; }
  bool out_of_memory() const { return allocated_ > kMaxPngMetadataBytes; }

  PictureMetadata metadata() const {
    PictureMetadata found;
    png_text* texts = nullptr;
    const auto text_count = static_cast<size_t>(png_get_text(png_, info_, &texts, nullptr));
    for (const png_text& text : std::span(texts, text_count)) {
      const std::string_view key = text.key;
      if (key == "XML:com.adobe.xmp") found.xmp = text.text;
      if (key == "Raw profile type exif") found.exif = parse_raw_profile(text.text);
    }
    png_unknown_chunk* chunks = nullptr;
    const auto chunk_count = static_cast<size_t>(png_get_unknown_chunks(png_, info_, &chunks));
    for (const png_unknown_chunk& exif : std::span(chunks, chunk_count)) {
      found.exif = as_text(std::as_bytes(std::span(exif.data, exif.size)));
    }
    return found;
  }

  [[noreturn]] static void throw_error(png_struct* /*png*/, const char* message) {
    throw Error("libpng says: ", message);
  }

  // libpng only warns when it drops a tRNS chunk of the wrong size, and the clear ground would then show.
  static void refuse_lost_transparency(png_struct* png, const char* warning) {
    if (std::string_view(warning) == "tRNS: invalid") throw_error(png, warning);
  }

  // Besides a few rows, what libpng allocates is metadata, and a little compressed text can ask for
  // gigabytes. libpng recovers from a failure here, so the refusal waits for its next read.
  static void* allocate(png_struct* png, png_alloc_size_t size) {
    auto& self = *static_cast<PngDecoder*>(png_get_mem_ptr(png));
    self.allocated_ += size;
    return self.out_of_memory() ? nullptr : std::malloc(size);
  }

  static void read(png_struct* png, png_byte* target, size_t size) {
    auto& self = *static_cast<PngDecoder*>(png_get_io_ptr(png));
    if (self.out_of_memory()) {
      throw Error("its metadata takes more than the limit of ", kMaxPngMetadataBytes, " bytes");
    }
    // After the last row the stream should hold only its checksum. libpng would inflate gigabytes if it had
    // them.
    if (self.is_in_pixels() && self.has_every_row()) {
      self.surplus_ += size;
      if (self.surplus_ > PNG_IDAT_READ_SIZE) throw Error("it has more pixels than its header gives");
    }
    // A chunk that lacks only its checksum still counts.
    if (self.is_at(PNG_IO_CHUNK_CRC) && self.has_every_row() && self.file_.rest().size() < size) {
      std::fill_n(target, size, 0);
      return;
    }
    std::ranges::copy(self.file_.take(size), reinterpret_cast<std::byte*>(target));
  }

  ByteReader file_;
  uint64_t allocated_ = 0;
  uint64_t surplus_ = 0;  // bytes of IDAT chunks that were read after the last row
  png_struct* png_;
  png_info* info_;
};

}  // namespace

StoredPicture decode_png(Bytes file) { return PngDecoder(file).decode(); }

}  // namespace enc8::tools
