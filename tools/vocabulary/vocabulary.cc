#include "vocabulary/vocabulary.h"

#include <sstream>

#include "io/escape.h"
#include "text/table.h"
#include "vocabulary/added_tokens.h"
#include "vocabulary/folder.h"
#include "vocabulary/pack.h"
#include "vocabulary/pipeline.h"

namespace enc8::tools {
namespace {

using namespace wordpiece;

Sourced<size_t> read_max_tokens(Folder& folder, size_t max_positions) {
  if (max_positions < text::kMinTokens) throw Unsupported("the model has only ", max_positions, " positions");
  const Setting config = folder.json("tokenizer_config.json");
  const Setting limit = folder.json("sentence_bert_config.json")["max_seq_length"]
                            .otherwise(config["model_max_length"])
                            .otherwise(config["max_len"]);
  // "No limit" is written as 10^30.
  if (!limit || limit.number() > static_cast<double>(max_positions))
    return {max_positions, "the model's positions"};
  if (!(limit.number() >= text::kMinTokens)) limit.refuse();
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

Vocabulary read_vocabulary(const std::filesystem::path& folder, size_t vocabulary_size,
                           size_t max_positions) {
  Folder files(folder);
  try {
    const Pipeline pipeline = read_pipeline(files);
    const AddedTokens added = read_added_tokens(files, pipeline);
    const Sourced<size_t> max_tokens = read_max_tokens(files, max_positions);
    auto table = pack(pipeline, added, vocabulary_size);
    table.max_tokens = static_cast<uint32_t>(max_tokens.value);
    return {std::move(table), describe(pipeline, added, max_tokens), files.files_read()};
  } catch (const Unsupported& reason) {
    return {std::nullopt, printable(reason.what()), files.files_read()};
  }
}

}  // namespace enc8::tools
