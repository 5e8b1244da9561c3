// Samples that are NumPy arrays.

#include <algorithm>
#include <map>
#include <vector>

#include "engine/input_arrays.h"
#include "io/interruption.h"
#include "module/bindings.h"
#include "module/gil.h"

namespace enc8::python {
namespace {

tools::NpyArray view_of(const std::string& name, nb::handle given) {
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(given, false);
  std::vector<size_t> shape(array.ndim());
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = array.shape(axis);
  return tools::NpyArray::view({static_cast<const std::byte*>(array.data()), array.nbytes()},
                               nb::cast<std::string>(given.attr("dtype").attr("str")), shape, name);
}

// The dictionary keeps the arrays alive.
tools::Arrays views_of(const nb::dict& arrays) {
  tools::Arrays views;
  const std::map<std::string, std::optional<tools::NpyArray>*> places = {
      {"x", &views.input},
      {"pos", &views.pos},
      {"token_types", &views.token_types},
      {"key_padding_mask", &views.key_padding_mask},
      {"src_mask", &views.src_mask},
      {"attention_mask", &views.attention_mask}};
  for (const auto [key, array] : arrays) {
    const auto name = nb::cast<std::string>(key);
    if (!places.contains(name)) throw nb::type_error(("unexpected keyword '" + name + "'").c_str());
    *places.at(name) = view_of(name, array);
  }
  if (!views.input) throw nb::type_error("x must be an array, not None");
  return views;
}

// A batch at a time, so that scratch memory does not grow with the input.
Results answer_all(tools::Engine& engine, Output output, tools::InputArrays& samples) {
  const size_t size = samples.size(), batch = samples.batch_size(engine.threads());
  Session session = engine.start_session(batch, samples.tokens());
  Inputs inputs = samples.read(0, batch);

  const bool hidden = output == Output::kHiddenStates;
  const size_t sample_axis = hidden && inputs.layout == Layout::kSequenceFirst ? 1 : 0;
  Shape shape = hidden ? tools::require(engine.encoder().output_shape(inputs))
                       : Shape{size, engine.config().head_outputs()};
  shape.dims[sample_axis] = size;
  Results results(shape);

  // With the sequence first, a batch's results lie apart, in a run for each token.
  const size_t runs = sample_axis == 1 && batch < size ? shape[0] : 1;
  const size_t width = shape.count() / size / runs;
  std::vector<float> together(runs > 1 ? runs * batch * width : 0);
  for (size_t first = 0; first < size; first += batch) {
    tools::interruption_point();
    const size_t count = std::min(batch, size - first);
    if (first > 0) inputs = samples.read(first, count);
    const std::span<float> place = results.values().subspan(first * width);
    const std::span<float> out = (runs > 1 ? std::span(together) : place).first(runs * count * width);
    tools::require_of_batch(hidden ? session.run(inputs, out) : tools::run_head(session, inputs, out), first);
    for (size_t run = 0; runs > 1 && run < runs; ++run)
      std::ranges::copy(out.subspan(run * count * width, count * width), &place[run * size * width]);
  }
  return results;
}

Results::Array answer_arrays(Runner& runner, Output output, const nb::dict& arrays,
                             const std::string& sine_pos, std::optional<bool> batch_first, bool causal,
                             bool skip_padded_rows) {
  tools::ArrayFlags flags = {.sine_pos = sine_pos, .causal = causal, .skip_padded_rows = skip_padded_rows};
  if (batch_first) flags.layout = *batch_first ? Layout::kBatchFirst : Layout::kSequenceFirst;
  const tools::Arrays views = views_of(arrays);
  const std::shared_ptr<tools::Engine> engine = engine_for(runner, output);
  std::optional<Results> results;
  without_gil([&] {
    tools::InputArrays samples(views, flags, engine->encoder());
    results = answer_all(*engine, output, samples);
  });
  return results->release();
}

}  // namespace

void bind_array_tasks(nb::class_<Runner>& runner) {
  runner.def("answer_arrays", answer_arrays, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg());
}

}  // namespace enc8::python
