// Samples that are pictures, one to a call.

#include "engine/images.h"
#include "module/bindings.h"
#include "module/gil.h"
#include "picture/picture.h"
#include "picture/stored_picture.h"

namespace enc8::python {
namespace {

// A picture as Python has it: an array of pixels, the bytes of a file, or a file's path. It is made with the
// GIL, and read without.
class GivenPicture {
 public:
  explicit GivenPicture(nb::handle given) {
    if (nb::isinstance<nb::bytes>(given)) {
      const auto file = nb::borrow<nb::bytes>(given);
      file_ = std::as_bytes(std::span(file.c_str(), file.size()));
    } else if (nb::ndarray_check(given)) {
      pixels_ = nb::cast<Pixels>(given, false);
    } else {
      name_ = nb::cast<tools::Path>(given);
    }
  }

  const tools::Path& name() const { return name_; }

  // Valid as long as this is.
  Image read() {
    if (file_) return decoded_.emplace(tools::decode_picture(*file_, "the image")).image();
    if (!pixels_.is_valid()) return decoded_.emplace(tools::read_picture(name_)).image();
    const tools::Extent extent = {pixels_.shape(0), pixels_.shape(1)};
    if (pixels_.shape(2) == tools::kRgbaChannels)
      return decoded_.emplace(tools::lay_on_white(extent, pixels_.data())).image();
    return {{pixels_.data(), pixels_.size()},
            extent.width,
            extent.height,
            pixels_.shape(2) == 1 ? PixelFormat::kGrey : PixelFormat::kRgb};
  }

 private:
  using Pixels = nb::ndarray<const uint8_t, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

  tools::Path name_ = "image";
  std::optional<std::span<const std::byte>> file_;
  Pixels pixels_;
  std::optional<tools::Picture> decoded_;
};

Results::Array answer_image(Runner& runner, Output output, nb::handle given) {
  GivenPicture picture(given);
  const std::shared_ptr<tools::Engine> engine = engine_for(runner, output);
  Results results({engine->config().head_outputs()});
  without_gil([&] {
    const tools::Preparation steps = tools::preparation_of(engine->model());
    const std::vector<float> pixels = tools::prepare_image(picture.read(), steps, picture.name());
    const Inputs inputs = {
        .src = {pixels, {1, tools::Picture::kChannels, steps.output.height, steps.output.width}}};
    Session session = engine->start_session(1, engine->config().max_tokens);
    tools::require(tools::run_head(session, inputs, results.values()));
  });
  return results.release();
}

nb::list detect(Runner& runner, nb::handle given, float threshold, size_t size) {
  GivenPicture picture(given);
  const std::shared_ptr<tools::DetectorEngine> engine = runner.detector();
  std::span<const Detection> found;
  without_gil([&] {
    const Image image = picture.read();
    engine->set_size(size);
    found = tools::require_of(picture.name(),
                              engine->session_for(picture.name(), image).detect(image, threshold));
  });
  nb::list objects;
  for (const auto& [label, score, box] : found)
    objects.append(nb::make_tuple(label, score, nb::make_tuple(box.x0, box.y0, box.x1, box.y1)));
  return objects;
}

}  // namespace

void bind_image_tasks(nb::class_<Runner>& runner) {
  runner.def("answer_image", answer_image).def("detect", detect);
}

}  // namespace enc8::python
