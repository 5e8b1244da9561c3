// embed, classify and tokenize

#include <algorithm>
#include <functional>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/engine.h"
#include "cli/input_files.h"
#include "cli/progress.h"
#include "cli/texts.h"
#include "io/escape.h"
#include "io/json.h"
#include "io/npy.h"
#include "picture/preparation.h"

namespace enc8::tools {
namespace {

// The texts, images or arrays that a head is asked about.
struct Samples {
  size_t count = 0;
  size_t batch = 1;  // how many go in one call
  size_t tokens = 0;
  std::vector<Path> files;
  std::function<Inputs(size_t first, size_t count)> inputs;  // valid until the next call
};

Samples text_samples(const Engine& engine, const Flags& flags) {
  const InputKind kind = engine.config().input;
  if (!engine.model().has_tokenizer()) {
    throw Error("this model has no tokenizer, so it takes no text. Pass ",
                kind == InputKind::kPixels ? "--image, or " : "",
                kind == InputKind::kTokens ? "token ids" : "an array", " with --input");
  }
  const auto texts = std::make_shared<Texts>(engine.model(), flags);
  // Enough short texts to fill a block of rows on every thread.
  const size_t batch = std::clamp<size_t>(texts->size(), 1, std::min<size_t>(32 * flags.engine.threads, 256));
  return {texts->size(), batch, texts->max_tokens(), {flags.text_file}, [texts](size_t first, size_t count) {
            return texts->batch(first, count);
          }};
}

Samples image_samples(const Engine& engine, const std::vector<Path>& images) {
  if (engine.config().input != InputKind::kPixels) throw Error("this model does not take images");
  const std::string_view settings = engine.model().image_preparation();
  if (settings.empty()) {
    throw Error(
        "this model does not say how to prepare an image: convert it with a preprocessor_config.json "
        "beside it, and see the line \"image files\" of the report");
  }
  const auto preparation = ImagePreparation::parse(parse_json(settings, "the model's image preparation"));
  return {images.size(), 1, 0, images, [=, pixels = std::vector<float>()](size_t index, size_t) mutable {
            pixels = preparation.load(images[index]);
            return Inputs{.src = {pixels, {1, 3, preparation.height(), preparation.width()}}};
          }};
}

Samples array_samples(const Engine& engine, const InputFlags& flags) {
  const auto files = std::make_shared<InputFiles>(flags, engine.encoder());
  return {files->batch(), files->batch(), files->tokens(), files->paths(),
          [files](size_t, size_t) { return files->inputs(); }};
}

Samples read_samples(const Engine& engine, const Flags& flags) {
  if (!flags.text_file.empty()) return text_samples(engine, flags);
  return flags.images.empty() ? array_samples(engine, flags.inputs) : image_samples(engine, flags.images);
}

// Runs `head`, and hands each sample's `outputs` values to `take`, in order.
void apply_head(Engine& engine, const Samples& samples,
                Status (Session::*head)(const Inputs&, std::span<float>), size_t outputs,
                const std::function<void(std::span<float>)>& take) {
  Session& session = engine.start_session(samples.batch, samples.tokens);
  Progress progress(samples.count);
  for (size_t first = 0; first < samples.count; first += samples.batch) {
    const size_t count = std::min(samples.batch, samples.count - first);
    std::vector<float> results(count * outputs);
    require((session.*head)(samples.inputs(first, count), results));
    for (size_t i = 0; i < count; ++i) take(std::span(results).subspan(i * outputs, outputs));
    progress.reach(first + count);
  }
}

struct Verdict {
  size_t label;
  float score;
};

void print_json(const Model& model, const std::vector<Verdict>& verdicts, std::ostream& out) {
  const char* separator = "\n  ";
  out << '[';
  for (const Verdict& verdict : verdicts) {
    const nlohmann::json entry = {{"label", model.label(verdict.label)}, {"score", verdict.score}};
    out << std::exchange(separator, ",\n  ")
        << entry.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }
  out << "\n]\n";
}

}  // namespace

void embed_command(const Flags& flags, std::ostream&) {
  Engine engine(flags.engine);
  Samples samples = read_samples(engine, flags);
  if (engine.config().head != HeadKind::kPooling) {
    throw Error(
        "this model has no pooling head: convert a sentence-transformers folder, or pass --pooling to "
        "convert");
  }
  samples.files.push_back(flags.engine.model);
  OutputFile file(flags.output, samples.files);
  write_npy_header(file, std::array{samples.count, engine.config().width});
  apply_head(engine, samples, &Session::embed, engine.config().width,
             [&](std::span<const float> embedding) { file.write(std::as_bytes(embedding)); });
  file.commit();
}

void classify_command(const Flags& flags, std::ostream& out) {
  Engine engine(flags.engine);
  if (engine.config().head != HeadKind::kClassifier) {
    throw Error(
        "this model has no classification head for whole texts or images; enc8 skips other heads, such as a "
        "token classifier");
  }
  std::vector<Verdict> verdicts;
  apply_head(engine, read_samples(engine, flags), &Session::classify, engine.config().labels,
             [&](std::span<float> logits) {
               const size_t best = std::ranges::max_element(logits) - logits.begin();
               engine.encoder().logits_to_scores(logits);
               verdicts.push_back({best, logits[best]});
             });

  if (flags.json) return print_json(engine.model(), verdicts, out);
  for (size_t i = 0; i < verdicts.size(); ++i) {
    out << printable(engine.model().label(verdicts[i].label)) << '\t' << verdicts[i].score;
    out << (flags.images.empty() ? "" : '\t' + printable(flags.images[i].string())) << '\n';
  }
}

void tokenize_command(const Flags& flags, std::ostream& out) {
  const OpenModel opened(flags.engine.model);
  Texts texts(opened.model, flags);
  for (size_t line = 0; line < texts.size(); ++line) {
    const char* separator = "";
    for (const int32_t id : texts.ids(line)) out << std::exchange(separator, " ") << id;
    out << '\n';
  }
}

}  // namespace enc8::tools
