// tag and answer

#include <sstream>

#include "cli/commands.h"
#include "cli/json_list.h"
#include "cli/progress.h"
#include "cli/text_lines.h"
#include "engine/engine.h"
#include "engine/spans.h"
#include "engine/text_parts.h"

namespace enc8::tools {
namespace {

nlohmann::ordered_json span_as_json(const TextSpan& span) {
  return {{"score", span.score}, {"start", span.start}, {"end", span.end}, {"text", span.text}};
}

std::string span_as_columns(const TextSpan& span) {
  std::ostringstream line;
  line << span.score << '\t' << span.start << '\t' << span.end << '\t' << printable(span.text) << '\n';
  return line.str();
}

nlohmann::ordered_json entities_as_json(const std::vector<TextSpan>& entities) {
  auto list = nlohmann::ordered_json::array();
  for (const TextSpan& entity : entities) {
    list.push_back({{"label", entity.label}});
    list.back().update(span_as_json(entity));
  }
  return list;
}

std::string entities_as_lines(const std::vector<TextSpan>& entities, size_t line) {
  std::string text;
  for (const TextSpan& entity : entities)
    text += std::to_string(line + 1) + '\t' + printable(entity.label) + '\t' + span_as_columns(entity);
  return text;
}

}  // namespace

void tag_command(const Flags& flags, const Console& console) {
  Engine engine(flags.engine);
  require_head(engine.config(), HeadKind::kTokenClassifier);
  const TextLines lines(engine.model(), flags.texts, /*in_windows=*/true);
  JsonList list;
  in_steps(lines.size(), 128 * engine.threads(), [&](size_t first, size_t count) {
    std::vector<std::vector<TextSpan>> found;
    const Texts texts = lines.part(first, count);
    const auto task = [&](TextSession& session) {
      return tag_texts(session, texts.first, flags.tagging, found);
    };
    lines.require_of_part(run_in_windows(engine, texts, task), first);
    std::string results;
    for (size_t i = 0; i < count; ++i)
      results += flags.json ? list.entry(entities_as_json(found[i])) : entities_as_lines(found[i], first + i);
    console.print(results);
  });
  if (flags.json) console.print(list.ending());
}

void answer_command(const Flags& flags, const Console& console) {
  Engine engine(flags.engine);
  require_head(engine.config(), HeadKind::kQuestionAnswering);
  const TextLines lines(engine.model(), flags.texts, /*in_windows=*/true);
  JsonList list;
  in_steps(lines.size(), 32 * engine.threads(), [&](size_t first, size_t count) {
    std::vector<TextSpan> answers;
    const Texts pairs = lines.part(first, count);
    const auto task = [&](TextSession& session) {
      return answer_questions(session, pairs, flags.answering, answers);
    };
    lines.require_of_part(run_in_windows(engine, pairs, task), first);
    std::string results;
    for (const TextSpan& answer : answers)
      results += flags.json ? list.entry(span_as_json(answer)) : span_as_columns(answer);
    console.print(results);
  });
  if (flags.json) console.print(list.ending());
}

}  // namespace enc8::tools
