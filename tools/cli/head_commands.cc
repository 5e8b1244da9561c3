// embed, classify and tokenize

#include <algorithm>
#include <functional>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/samples.h"
#include "cli/text_lines.h"
#include "cli/verdicts.h"
#include "engine/engine.h"
#include "io/npy.h"

namespace enc8::tools {
namespace {

// A head's answers to the texts, images or arrays that the flags name.
struct Answers {
  size_t count;
  size_t step;  // how many to ask for at once
  std::function<void(size_t first, size_t count, std::span<float> out)> compute;
};

Answers text_answers(Engine& engine, const TextFlags& flags) {
  const auto lines = std::make_shared<TextLines>(engine.model(), flags);
  // Enough short texts to fill several blocks of rows on every thread.
  const size_t batch = std::clamp<size_t>(lines->size(), 1, std::min<size_t>(32 * engine.threads(), 256));
  return {lines->size(), 4 * batch,
          [lines, session = engine.start_text_session(batch), head = engine.config().head](
              size_t first, size_t count, std::span<float> out) mutable {
            lines->answer(session, head, first, count, out);
          }};
}

Answers open_answers(Engine& engine, const Flags& flags) {
  if (!flags.texts.file.empty()) return text_answers(engine, flags.texts);
  const std::shared_ptr<Samples> samples = open_samples(engine, flags);
  const size_t batch = samples->batch_size(engine.threads());
  return {samples->size(), batch,
          [samples, session = engine.start_session(batch, samples->tokens())](size_t first, size_t count,
                                                                              std::span<float> out) mutable {
            require_of_batch(run_head(session, samples->read(first, count), out), first);
          }};
}

void refuse_detector(const Config& config) {
  if (config.head == HeadKind::kDetector)
    throw Error("this model is a detector: `enc8 detect` gives its boxes");
}

// Calls `body` on each of the consecutive parts that make up `total`, and shows the progress.
void in_steps(size_t total, size_t step, const std::function<void(size_t first, size_t count)>& body) {
  Progress progress(total);
  for (size_t first = 0; first < total; first += step) {
    progress.reach(first);
    body(first, std::min(step, total - first));
  }
}

}  // namespace

void embed_command(const Flags& flags, const Console& console) {
  Engine engine(flags.engine);
  refuse_detector(engine.config());
  const Answers answers = open_answers(engine, flags);
  if (engine.config().head != HeadKind::kPooling) {
    throw Error(
        "this model has no pooling head: convert a sentence-transformers folder, or pass --pooling to "
        "convert");
  }

  const size_t width = head_outputs(engine.config());
  OutputFile file(flags.output, files_read(flags), kNpyFile);
  write_npy_header(file, std::array{answers.count, width});
  in_steps(answers.count, answers.step, [&](size_t first, size_t count) {
    std::vector<float> embeddings(count * width);
    answers.compute(first, count, embeddings);
    console.require_unchanged_inputs();
    file.write(std::as_bytes(std::span(embeddings)));
  });
  file.commit();
}

void classify_command(const Flags& flags, const Console& console) {
  Engine engine(flags.engine);
  refuse_detector(engine.config());
  if (engine.config().head != HeadKind::kClassifier) {
    throw Error(
        "this model has no classification head for whole texts or images; enc8 skips other heads, such as a "
        "token classifier");
  }
  const Answers answers = open_answers(engine, flags);
  const size_t labels = engine.config().labels;

  Verdicts verdicts(engine, flags);
  size_t bad_images = 0;
  in_steps(answers.count, answers.step, [&](size_t first, size_t count) {
    std::vector<float> logits(count * labels);
    try {
      answers.compute(first, count, logits);
    } catch (const BadImage& error) {
      console.warn(error.what());
      ++bad_images;
      return;
    }
    std::string results;
    for (size_t i = 0; i < count; ++i)
      results += verdicts.format(first + i, std::span(logits).subspan(i * labels, labels));
    console.print(results);
  });
  console.print(verdicts.ending());
  if (bad_images > 0) throw Error(bad_images, " of ", answers.count, " images could not be read");
}

void tokenize_command(const Flags& flags, const Console& console) {
  constexpr size_t kLinesAtOnce = 256;
  const OpenModel opened(flags.engine.model);
  TextLines lines(opened.model, flags.texts);
  in_steps(lines.size(), kLinesAtOnce, [&](size_t first, size_t count) {
    std::string results;
    for (size_t line = first; line < first + count; ++line) {
      for (const int32_t id : lines.tokenize(line).ids) results.append(std::to_string(id)).push_back(' ');
      results.back() = '\n';
    }
    console.print(results);
  });
}

}  // namespace enc8::tools
