#include "vocabulary/vocabulary.h"

#include <algorithm>
#include <sstream>

#include "io/escape.h"
#include "vocabulary/added_tokens.h"
#include "vocabulary/pack.h"
#include "vocabulary/pipeline.h"
#include "vocabulary/sentence_settings.h"

namespace enc8::tools {
namespace {

using namespace tokenizing;

Sourced<size_t> read_max_tokens(Folder& folder, size_t min_tokens, size_t max_positions) {
  if (max_positions < min_tokens) throw Unsupported("the model has only ", max_positions, " positions");
  const JsonValue config = folder.json("tokenizer_config.json");
  const JsonValue sentence = sentence_settings(folder);
  const JsonValue limit = tokenizer_arguments(sentence)["model_max_length"]
                              .otherwise(sentence["max_seq_length"])
                              .otherwise(config["model_max_length"])
                              .otherwise(config["max_len"]);
  // "No limit" is written as 10^30.
  if (!limit || limit.number() > static_cast<double>(max_positions))
    return {max_positions, "the model's positions"};
  if (!(limit.number() >= static_cast<double>(min_tokens))) unsupported(limit);
  return {static_cast<size_t>(limit.number()), limit.name()};
}

// An error in the model's own library is all that such a token can lead to. CamemBERT's class adds one.
std::vector<std::string> drop_tokens_beyond(AddedTokens& added, size_t vocabulary_size) {
  std::vector<std::string> dropped;
  for (const auto& [text, token] : added.by_text) {
    const auto has_role = [&wanted = text](const auto& role) { return role.second == wanted; };
    if (token.special && token.id >= vocabulary_size && std::ranges::none_of(added.roles, has_role))
      dropped.push_back(text);
  }
  for (const std::string& text : dropped) added.by_text.erase(text);
  return dropped;
}

std::string describe(const Pipeline& pipeline, const AddedTokens& added,
                     const std::vector<std::string>& dropped, const Sourced<size_t>& max_tokens) {
  constexpr const char* kKinds[] = {"WordPiece", "byte-level BPE", "Unigram"};
  std::ostringstream line;
  line << kKinds[static_cast<size_t>(pipeline.settings.kind)] << ", " << pipeline.piece_count << " pieces ("
       << pipeline.pieces.source << "), " << added.by_text.size() << " special or added tokens";
  if (!dropped.empty())
    line << " (and " << dropped.size() << " left out, such as " << printable(dropped[0])
         << ", that the model has no word for)";
  for (const Sourced<std::string>& choice : pipeline.choices)
    line << ", " << choice.value << " (" << choice.source << ")";
  line << ", at most " << max_tokens.value << " tokens (" << max_tokens.source << ")";
  return line.str();
}

}  // namespace

Vocabulary read_vocabulary(Folder& folder, const TokenModel& model) {
  try {
    const Pipeline pipeline = read_pipeline(folder, model.model_type);
    AddedTokens added = read_added_tokens(folder, pipeline);
    const std::vector<std::string> dropped = drop_tokens_beyond(added, model.vocabulary_size);
    TokenizerTable table = pack(pipeline, added, model.vocabulary_size);
    const Sourced<size_t> max_tokens =
        read_max_tokens(folder, table.frame.size_for_pair(), model.max_positions);
    table.max_tokens = max_tokens.value;
    return {std::move(table), describe(pipeline, added, dropped, max_tokens),
            pipeline.passes_token_types.source};
  } catch (const Unsupported& reason) {
    return {std::nullopt, printable(reason.what()), ""};
  }
}

}  // namespace enc8::tools
