// Converting a checkpoint's files, or tensors that are in memory.

#include <algorithm>
#include <vector>

#include "checkpoint/checkpoint.h"
#include "checkpoint/element_type.h"
#include "checkpoint/source.h"
#include "cli/commands.h"
#include "module/bindings.h"
#include "module/gil.h"

namespace enc8::python {
namespace {

using AnyTensor = nb::ndarray<nb::ro, nb::device::cpu>;

// As torch names it, or nothing.
std::string type_name(const nb::dlpack::dtype& type) {
  using enum nb::dlpack::dtype_code;
  const std::string bits = std::to_string(type.bits);
  switch (static_cast<nb::dlpack::dtype_code>(type.code)) {
    case Float: return "float" + bits;
    case Bfloat: return "bfloat" + bits;
    case Int: return "int" + bits;
    case UInt: return "uint" + bits;
    case Bool: return "bool";
    default: return "";
  }
}

// A view of the tensor, whose strides are not negative.
tools::StoredTensor::Layout layout_of(const AnyTensor& tensor) {
  tools::StoredTensor::Layout layout = {&tools::ElementType::from_torch_dtype(type_name(tensor.dtype()))};
  size_t last = 0;
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    layout.shape.push_back(tensor.shape(axis));
    layout.strides.push_back(static_cast<uint64_t>(tensor.stride(axis)));
    last += (tensor.shape(axis) - 1) * static_cast<size_t>(tensor.stride(axis));
  }
  if (tensor.size() > 0)
    layout.storage = {static_cast<const std::byte*>(tensor.data()), (last + 1) * tensor.itemsize()};
  return layout;
}

// A state dict as a checkpoint, with no copy.
struct StateDict {
  explicit StateDict(const nb::dict& given) {
    const auto source = std::make_shared<const tools::Source>(tools::Bytes(), "state dict");
    for (const auto [key, value] : given) {
      const auto name = nb::cast<std::string>(key);
      if (!nb::try_cast(value, held.emplace_back(), false))
        throw tools::Error("the tensor ", tools::quote(name),
                           " is not an ordinary one: it may be quantized or sparse");
      checkpoint.tensors.try_emplace(name, source, name, layout_of(held.back()));
    }
  }

  std::vector<AnyTensor> held;
  tools::Checkpoint checkpoint;
};

void parse(tools::Flags* flags, const nb::dict& settings) {
  std::vector<tools::Keyword> keywords;
  for (const auto [name, value] : settings) {
    tools::Keyword& keyword = keywords.emplace_back(tools::Keyword{nb::cast<std::string>(name)});
    if (nb::isinstance<nb::bool_>(value)) {
      keyword.value = nb::cast<bool>(value);
    } else {
      keyword.value = std::string(nb::str(value).c_str());
    }
  }
  new (flags) tools::Flags(tools::parse_conversion(keywords));
}

// With tensors, `source` is the folder of their config and tokenizer.
nb::list convert(tools::Flags flags, const tools::Path& source, const std::optional<nb::dict>& tensors,
                 const std::optional<tools::Path>& output, const std::optional<tools::Path>& header) {
  flags.output = output.value_or("");
  flags.header = header.value_or("");
  const StateDict state(tensors.value_or(nb::dict()));
  std::vector<tools::Setting> settings;
  without_gil([&] {
    const tools::FloatModel model =
        tools::import_model(source, flags.source, tensors ? &state.checkpoint : nullptr);
    settings = tools::write_model_files(model, flags).settings;
  });
  nb::list report;
  for (const auto& [name, value, origin] : settings)
    report.append(nb::make_tuple(to_str(name), to_str(value), to_str(origin)));
  return report;
}

}  // namespace

void bind_conversion(nb::module_& module) {
  nb::list weight_files;
  for (const char* name : tools::kWeightFiles) weight_files.append(name);
  module.attr("weight_files") = weight_files;

  nb::class_<tools::Flags>(module, "Converter")
      .def("__init__", parse)
      .def("convert", convert, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none());
}

}  // namespace enc8::python
