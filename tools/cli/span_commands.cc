// tag and answer

#include <algorithm>
#include <sstream>

#include "cli/commands.h"
#include "cli/json_list.h"
#include "cli/progress.h"
#include "cli/text_lines.h"
#include "engine/engine.h"
#include "engine/spans.h"

namespace enc8::tools {
namespace {

// Even one line may be many windows.
size_t windows_at_once(const Engine& engine, const TextLines& lines) {
  return std::min<size_t>(std::clamp(lines.size(), 4 * engine.threads(), 32 * engine.threads()), 256);
}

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
  const size_t batch = windows_at_once(engine, lines);
  TextSession session = engine.start_text_session(batch);
  JsonList list;
  in_steps(lines.size(), 4 * batch, [&](size_t first, size_t count) {
    std::vector<std::vector<TextSpan>> found;
    lines.require_of_part(tag_texts(session, lines.part(first, count).first, flags.tagging, found), first);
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
  const size_t batch = windows_at_once(engine, lines);
  TextSession session = engine.start_text_session(batch);
  JsonList list;
  in_steps(lines.size(), batch, [&](size_t first, size_t count) {
    std::vector<TextSpan> answers;
    lines.require_of_part(answer_questions(session, lines.part(first, count), flags.answering, answers),
                          first);
    std::string results;
    for (const TextSpan& answer : answers)
      results += flags.json ? list.entry(span_as_json(answer)) : span_as_columns(answer);
    console.print(results);
  });
  if (flags.json) console.print(list.ending());
}

}  // namespace enc8::tools
