#include "samples/image_decoder.h"

#include <csetjmp>
#include <cstdio>
#include <string>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
#include <png.h>
// clang-format on

#include "samples/sample_limits.h"
#include "support/status.h"

// Both libraries report errors by longjmp. So each decoder keeps its state in members, and the
// function that calls setjmp has no local with a destructor.

namespace flatlite {
namespace {

bool LooksLikeJpeg(std::string_view bytes) { return bytes.starts_with("\xff\xd8\xff"); }
bool LooksLikePng(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

// Allocates the pixels, unless they are past the limit.
bool SizeImage(Image& image, int64_t height, int64_t width, int channels) {
  image.height = height;
  image.width = width;
  image.channels = channels;
  if (height * width > limits::kImagePixels) return false;
  image.pixels.resize(height * width * channels);
  return true;
}

class JpegDecoder {
 public:
  JpegDecoder() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = Fail;
    // libjpeg only warns of a file that ends early, and fills the rest with grey.
    errors_.emit_message = [](j_common_ptr info, int /*level*/) {
      if (info->err->msg_code == JWRN_JPEG_EOF || info->err->msg_code == JWRN_HIT_MARKER)
        Fail(info);
    };
    // Each scan of a progressive file costs a pass over the image, and can be a few bytes long.
    progress_.progress_monitor = [](j_common_ptr info) {
      if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number <= kMostScans) return;
      info->err->msg_code = JERR_BAD_SCAN_SCRIPT;
      Fail(info);
    };
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&info_); }

  const char* problem() const { return problem_; }

  bool Decode(std::string_view bytes, bool grey, Image& image) {
    if (setjmp(escape_) != 0) return false;
    jpeg_create_decompress(&info_);
    info_.progress = &progress_;
    jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&info_, TRUE);
    const bool inks = info_.num_components == 4;
    const bool luma = grey && info_.jpeg_color_space != JCS_RGB;
    info_.out_color_space = inks ? JCS_CMYK : luma ? JCS_GRAYSCALE : JCS_RGB;
    if (!SizeImage(image, info_.image_height, info_.image_width, inks ? 4 : luma ? 1 : 3)) {
      return false;
    }
    jpeg_start_decompress(&info_);
    while (info_.output_scanline < info_.output_height) {
      JSAMPROW row = &image.pixels[info_.output_scanline * image.width * image.channels];
      jpeg_read_scanlines(&info_, &row, 1);
    }
    if (inks) InksToRgba(image);
    return true;
  }

 private:
  static constexpr int kMostScans = 100;

  [[noreturn]] static void Fail(j_common_ptr info) {
    auto& decoder = *static_cast<JpegDecoder*>(info->client_data);
    info->err->format_message(info, decoder.problem_);
    std::longjmp(decoder.escape_, 1);
  }

  // Adobe's programs, which mark their files, store the inks inverted.
  void InksToRgba(Image& image) const {
    const int flip = info_.saw_Adobe_marker ? 0 : 255;
    for (size_t at = 0; at < image.pixels.size(); at += 4) {
      uint8_t* pixel = &image.pixels[at];
      for (int c = 0; c < 3; ++c) pixel[c] = (pixel[c] ^ flip) * (pixel[3] ^ flip) / 255;
      pixel[3] = 255;
    }
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
  char problem_[JMSG_LENGTH_MAX] = "";
};

class PngDecoder {
 public:
  PngDecoder()
      : png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  const char* problem() const { return problem_.c_str(); }

  bool Decode(std::string_view bytes, bool /*grey*/, Image& image) {
    if (info_ == nullptr) throw std::bad_alloc();
    unread_ = bytes;
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_set_read_fn(png_, this, Read);
    png_read_info(png_, info_);
    if (png_get_bit_depth(png_, info_) > 8) png_error(png_, "it has 16 bits a channel");
    png_set_expand(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xff, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png_);
    if (!SizeImage(image, png_get_image_height(png_, info_), png_get_image_width(png_, info_), 4)) {
      return false;
    }
    png_read_update_info(png_, info_);
    for (int64_t row = 0; row < passes * image.height; ++row) {
      png_read_row(png_, &image.pixels[row % image.height * image.width * 4], nullptr);
    }
    return true;
  }

 private:
  [[noreturn]] static void Fail(png_structp png, png_const_charp message) {
    static_cast<PngDecoder*>(png_get_error_ptr(png))->problem_ = message;
    png_longjmp(png, 1);
  }

  static void Read(png_structp png, png_bytep out, size_t size) {
    std::string_view& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->unread_;
    if (size > unread.size()) png_error(png, "the file is truncated");
    unread.remove_prefix(unread.copy(reinterpret_cast<char*>(out), size));
  }

  std::string problem_;
  std::string_view unread_;
  png_structp png_;
  png_infop info_;
};

// From RGB or RGBA.
Image WithChannels(Image image, int channels) {
  if (image.channels == channels) return image;
  Image result;
  SizeImage(result, image.height, image.width, channels);
  for (int64_t i = 0; i < image.height * image.width; ++i) {
    const uint8_t* in = &image.pixels[i * image.channels];
    uint8_t* out = &result.pixels[i * channels];
    if (channels == 1) {
      *out = (299 * in[0] + 587 * in[1] + 114 * in[2] + 500) / 1000;  // ITU-R BT.601.
    } else {
      for (int c = 0; c < channels; ++c) out[c] = c < image.channels ? in[c] : 255;
    }
  }
  return result;
}

template <class Decoder>
absl::StatusOr<Image> DecodeWith(std::string_view bytes, int channels) {
  Decoder decoder;
  Image image;
  if (decoder.Decode(bytes, channels == 1, image)) return WithChannels(std::move(image), channels);
  if (image.height * image.width > limits::kImagePixels) {
    return Unsupported("its ", image.width, " by ", image.height, " pixels are past the limit of ",
                       limits::kImagePixels);
  }
  return Damaged("the image is damaged: ", Printable(decoder.problem()));
}

}  // namespace

bool LooksLikeImage(std::string_view bytes) { return LooksLikeJpeg(bytes) || LooksLikePng(bytes); }

absl::StatusOr<Image> DecodeImage(std::string_view bytes, int channels) {
  if (LooksLikeJpeg(bytes)) return DecodeWith<JpegDecoder>(bytes, channels);
  FL_REQUIRE(LooksLikePng(bytes), "it is neither a JPEG nor a PNG image");
  // Such a file may as well hold measurements, such as depths, that are not to be scaled.
  constexpr size_t kBitDepthAt = 24;
  FL_REQUIRE(bytes.size() <= kBitDepthAt || bytes[kBitDepthAt] != 16,
             "it has 16 bits a channel, and pixels are read as 0 to 255. Give its numbers as an "
             "array, or save it with 8 bits");
  return DecodeWith<PngDecoder>(bytes, channels);
}

}  // namespace flatlite
