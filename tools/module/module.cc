// The module enc8._native: a model, its errors, and the program.

#include <filesystem>
#include <iostream>

#include "cli/commands.h"
#include "engine/facts.h"
#include "engine/labels.h"
#include "module/bindings.h"
#include "module/gil.h"

namespace enc8::python {
namespace {

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const tools::UnknownKeyword& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const tools::Error& error) {
    const nb::object refusal = nb::module_::import_("enc8._errors").attr("refusal")(to_str(error.what()));
    PyErr_SetObject(refusal.type().ptr(), refusal.ptr());
  } catch (const std::filesystem::filesystem_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), to_str(error.what())).ptr());
  }
}

void open(Runner* runner, const tools::Path& path, size_t threads, bool copy) {
  std::shared_ptr<const tools::OpenModel> opened;
  without_gil([&] {
    opened = std::make_shared<tools::OpenModel>(
        path, copy ? tools::OpenModel::Bytes::kCopied : tools::OpenModel::Bytes::kMapped);
  });
  new (runner) Runner(std::move(opened), threads);
}

nb::list labels(const Runner& runner) {
  nb::list names;
  for (size_t i = 0; i < runner.model().config().labels; ++i) names.append(to_str(runner.model().label(i)));
  return names;
}

nb::dict prompts(const Runner& runner) {
  nb::dict texts;
  for (size_t i = 0; i < runner.model().config().prompts; ++i)
    texts[to_str(runner.model().prompt(i).name)] = to_str(runner.model().prompt(i).text);
  return texts;
}

nb::list judge(Runner& runner, const nb::ndarray<const float, nb::ndim<2>, nb::c_contig>& logits,
               size_t top) {
  const std::shared_ptr<tools::Engine> engine = runner.engine();
  const size_t width = logits.shape(1);
  nb::list verdicts;
  for (size_t row = 0; row < logits.shape(0); ++row) {
    const tools::Verdict verdict = tools::judge(engine->encoder(), {logits.data() + row * width, width}, top);
    nb::list listed;
    for (const auto& [label, score] : verdict.labels) listed.append(nb::make_tuple(label, score));
    verdicts.append(nb::make_tuple(verdict.best.label, verdict.best.score, listed));
  }
  return verdicts;
}

int run_program(const nb::list& arguments, const nb::callable& fetch) {
  std::vector<std::string> words;
  for (const nb::handle argument : arguments) words.push_back(nb::cast<tools::Path>(argument).string());
  return tools::run_program(words, std::cout, std::cerr, [&](const tools::Path& checkpoint) {
    try {
      return nb::cast<tools::Path>(fetch(nb::bytes(checkpoint.string().c_str())));
    } catch (const nb::python_error& error) {
      throw tools::Error(nb::str(error.value()).c_str());  // without the traceback
    }
  });
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // a daemon thread may still hold a model at exit
  nb::register_exception_translator(translate);
  module.attr("version") = ENC8_VERSION;
  module.def("run_program", run_program);
  module.def("is_model_file", [](const tools::Path& path) { return tools::kModelFile.matches_file(path); });
  module.def("forget_threads", Runner::forget_threads);
  bind_conversion(module);

  nb::enum_<Output>(module, "Output")
      .value("HIDDEN_STATES", Output::kHiddenStates)
      .value("EMBEDDINGS", Output::kEmbeddings)
      .value("LOGITS", Output::kLogits)
      .value("RELEVANCE", Output::kRelevance);

  nb::class_<Runner> runner(module, "Runner");
  runner.def("__init__", open)
      .def("threads", &Runner::threads)
      .def("describe", [](const Runner& self) { return tools::describe(self.model()).dump(); })
      .def("head_outputs", [](const Runner& self) { return self.model().config().head_outputs(); })
      .def("labels", labels)
      .def("prompts", prompts)
      .def("judge", judge);
  bind_array_tasks(runner);
  bind_image_tasks(runner);
  bind_text_tasks(runner);
}

}  // namespace
}  // namespace enc8::python

NB_MODULE(_native, module) { enc8::python::bind(module); }
