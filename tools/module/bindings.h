#pragma once

// What the files of enc8._native share. enc8/_native.pyi describes the result.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <memory>
#include <span>
#include <string_view>

#include "module/runner.h"

namespace enc8::python {

namespace nb = nanobind;

void bind_array_tasks(nb::class_<Runner>& runner);
void bind_image_tasks(nb::class_<Runner>& runner);
void bind_text_tasks(nb::class_<Runner>& runner);
void bind_conversion(nb::module_& module);

// What a call asks of the samples: their last hidden state, or what a head makes of it.
enum class Output { kHiddenStates, kEmbeddings, kLogits, kRelevance };

// Refuses a model that does not give this.
inline std::shared_ptr<tools::Engine> engine_for(Runner& runner, Output output) {
  if (output != Output::kHiddenStates) {
    tools::require_head(runner.model().config(),
                        output == Output::kEmbeddings ? HeadKind::kPooling : HeadKind::kClassifier);
  }
  return runner.engine();
}

// Floats that are filled without the GIL, and then become a NumPy array's own.
class Results {
 public:
  using Array = nb::ndarray<nb::numpy, float>;

  explicit Results(const Shape& shape) : shape_(shape), values_(new (kAlignment) float[shape.count()]) {}

  std::span<float> values() const { return {values_.get(), shape_.count()}; }

  Array release() {
    const nb::capsule owner(values_.get(), [](void* values) noexcept { Free()(values); });
    return {values_.release(), shape_.rank, shape_.dims.data(), owner};
  }

 private:
  // The layers work in place in their output, and are faster if its rows start on cache lines.
  static constexpr std::align_val_t kAlignment{64};

  struct Free {
    void operator()(void* values) const { operator delete[](values, kAlignment); }
  };

  Shape shape_;
  std::unique_ptr<float, Free> values_;
};

// For text from a file, which need not be UTF-8.
inline nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (!decoded) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

}  // namespace enc8::python
