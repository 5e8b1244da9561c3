#include "vocabulary/vocabulary.h"

#include <sstream>

#include "io/escape.h"
#include "text/table.h"
#include "vocabulary/added_tokens.h"
#include "vocabulary/pack.h"
#include "vocabulary/pipeline.h"
#include "vocabulary/sentence_settings.h"

namespace enc8::tools {
namespace {

using namespace wordpiece;

Sourced<size_t> read_max_tokens(Folder& folder, size_t max_positions) {
  if (max_positions < text::kMinTokens) throw Unsupported("the model has only ", max_positions, " positions");
  const JsonValue config = folder.json("tokenizer_config.json");
  const JsonValue sentence = sentence_settings(folder);
  const JsonValue limit = tokenizer_arguments(sentence)["model_max_length"]
                              .otherwise(sentence["max_seq_length"])
                              .otherwise(config["model_max_length"])
                              .otherwise(config["max_len"]);
  // "No limit" is written as 10^30.
  if (!limit || limit.number() > static_cast<double>(max_positions))
    return {max_positions, "the model's positions"};
  if (!(limit.number() >= text::kMinTokens)) unsupported(limit);
  return {static_cast<size_t>(limit.number()), limit.name()};
}

std::string describe(const Pipeline& pipeline, const AddedTokens& added, const Sourced<size_t>& max_tokens) {
  std::ostringstream line;
  const auto choice = [&](const Sourced<bool>& flag, const char* on, const char* off) {
    line << ", " << (flag.value ? on : off) << " (" << flag.source << ")";
  };
  line << "WordPiece, " << pipeline.pieces.value.size() << " pieces (" << pipeline.pieces.source << "), "
       << added.by_text.size() << " special or added tokens";
  choice(pipeline.lowercase, "uncased", "cased");
  choice(pipeline.strip_accents, "accents stripped", "accents kept");
  choice(pipeline.isolate_ideographs, "CJK split", "CJK not split");
  line << ", at most " << max_tokens.value << " tokens (" << max_tokens.source << ")";
  return line.str();
}

}  // namespace

Vocabulary read_vocabulary(Folder& folder, const TokenModel& model) {
  try {
    const Pipeline pipeline = read_pipeline(folder, model.model_type);
    const AddedTokens added = read_added_tokens(folder, pipeline);
    const Sourced<size_t> max_tokens = read_max_tokens(folder, model.max_positions);
    WordPiece table = pack(pipeline, added, model.vocabulary_size);
    table.max_tokens = static_cast<uint32_t>(max_tokens.value);
    return {std::move(table), describe(pipeline, added, max_tokens), pipeline.passes_token_types.source};
  } catch (const Unsupported& reason) {
    return {std::nullopt, printable(reason.what()), ""};
  }
}

}  // namespace enc8::tools
