// embed, classify and tokenize

#include <algorithm>
#include <functional>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/samples.h"
#include "cli/text_lines.h"
#include "cli/verdicts.h"
#include "engine/engine.h"
#include "engine/text_parts.h"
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
  lines->check_lengths();
  return {lines->size(), 128 * engine.threads(),
          [&engine, lines](size_t first, size_t count, std::span<float> out) {
            const size_t width = engine.config().head_outputs();
            const auto task = [&](TextSession& session, const Texts& part, size_t start,
                                  const TextOptions& options) {
              const std::span<float> rows = out.subspan(start * width, part.size() * width);
              return engine.config().head == HeadKind::kPooling ? session.embed(part, rows, options)
                                                                : session.classify(part, rows, options);
            };
            lines->require_of_part(run_in_parts(engine, lines->part(first, count), lines->options(), task),
                                   first);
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

}  // namespace

void embed_command(const Flags& flags, const Console& console) {
  Engine engine(flags.engine);
  require_head(engine.config(), HeadKind::kPooling);
  const Answers answers = open_answers(engine, flags);

  const size_t width = engine.config().embedding_size;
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
  require_head(engine.config(), HeadKind::kClassifier);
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
  lines.check_lengths();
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
