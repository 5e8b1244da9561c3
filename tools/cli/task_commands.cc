// embed, classify and tokenize

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/engine.h"
#include "cli/progress.h"
#include "cli/texts.h"
#include "io/escape.h"
#include "io/image.h"
#include "io/json.h"
#include "io/npy.h"

namespace enc8::tools {
namespace {

// Calls work(session, inputs, count) on the texts in order, a batch at a time.
template <class Work>
void for_each_batch(Engine& engine, Texts& texts, size_t threads, Work work) {
  // Enough short texts to fill a block of rows on every thread.
  const size_t batch = std::clamp<size_t>(texts.size(), 1, std::min<size_t>(32 * threads, 256));
  Session& session = engine.start_session(batch, texts.max_tokens());
  Progress progress(texts.size());
  for (size_t first = 0; first < texts.size(); first += batch) {
    const size_t count = std::min(batch, texts.size() - first);
    work(session, texts.batch(first, count), count);
    progress.reach(first + count);
  }
}

struct Verdict {
  size_t label;
  float score;
};

class Classifier {
 public:
  explicit Classifier(const Engine& engine) : encoder_(engine.encoder()) {}

  void add(Session& session, const Inputs& inputs, size_t count) {
    const size_t labels = encoder_.config().labels;
    std::vector<float> logits(count * labels);
    require(session.classify(inputs, logits));
    for (size_t i = 0; i < count; ++i) {
      const std::span<float> scores = std::span(logits).subspan(i * labels, labels);
      const size_t best = std::ranges::max_element(scores) - scores.begin();
      encoder_.logits_to_scores(scores);
      verdicts_.push_back({best, scores[best]});
    }
  }

  const std::vector<Verdict>& verdicts() const { return verdicts_; }

 private:
  const Encoder& encoder_;
  std::vector<Verdict> verdicts_;
};

void classify_images(Engine& engine, const std::vector<Path>& images, Classifier& classifier) {
  if (engine.config().input != InputKind::kPixels) throw Error("this model does not take images");
  const std::string_view settings = engine.model().image_preparation();
  if (settings.empty()) {
    throw Error(
        "this model does not say how to prepare an image: convert it with a preprocessor_config.json "
        "beside it, and see the line \"image files\" of the report");
  }
  const ImagePreparation preparation =
      ImagePreparation::parse(parse_json(settings, "the model's image preparation"));
  Session& session = engine.start_session(1, 0);
  Progress progress(images.size());
  for (size_t i = 0; i < images.size(); ++i) {
    const std::vector<float> pixels = preparation.load(images[i]);
    classifier.add(session, {.src = {pixels, {1, 3, preparation.height(), preparation.width()}}}, 1);
    progress.reach(i + 1);
  }
}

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
  Texts texts(engine.model(), flags);
  if (engine.config().head != HeadKind::kPooling) {
    throw Error(
        "this model has no pooling head: convert a sentence-transformers folder, or pass --pooling to "
        "convert");
  }
  const size_t width = engine.config().width;
  OutputFile file(flags.output, {flags.engine.model, flags.text_file});
  write_npy_header(file, std::array{texts.size(), width});
  for_each_batch(engine, texts, flags.engine.threads,
                 [&](Session& session, const Inputs& inputs, size_t count) {
                   std::vector<float> embeddings(count * width);
                   require(session.embed(inputs, embeddings));
                   file.write(std::as_bytes(std::span(embeddings)));
                 });
  file.commit();
}

void classify_command(const Flags& flags, std::ostream& out) {
  Engine engine(flags.engine);
  if (engine.config().head != HeadKind::kClassifier) throw Error("this model has no classification head");
  Classifier classifier(engine);
  if (flags.images.empty()) {
    Texts texts(engine.model(), flags);
    for_each_batch(engine, texts, flags.engine.threads,
                   [&](Session& session, const Inputs& inputs, size_t count) {
                     classifier.add(session, inputs, count);
                   });
  } else {
    classify_images(engine, flags.images, classifier);
  }

  if (flags.json) return print_json(engine.model(), classifier.verdicts(), out);
  for (const Verdict& verdict : classifier.verdicts()) {
    out << printable(engine.model().label(verdict.label)) << '\t' << std::fixed << std::setprecision(4)
        << verdict.score << '\n';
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
