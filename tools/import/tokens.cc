#include "import/tokens.h"

#include "import/leftovers.h"
#include "import/unread_keys.h"
#include "vocabulary/vocabulary.h"

namespace enc8::tools {
namespace {

// What tokenizer_config.json may have that leaves the ids of a text alone, or that another key overrules.
constexpr std::string_view kHarmlessTokenizerKeys =
    "*_token|*_special_tokens|name_or_path|*_file|is_local|local_files_only|backend|processor_class|verbose|"
    "clean_up_tokenization_spaces*|chat_template|response_*|padding_side|pad_to_multiple_of|"
    "pad_token_type_id|max_length|stride|truncation_strategy|do_basic_tokenize|never_split|add_prefix_space|"
    "do_lower_case|strip_accents|tokenize_chinese_chars|trim_offsets|errors|legacy|sp_model_kwargs|extra_ids";

// A tied matrix may have been saved under the head's name alone.
std::string words_name(const Reading& reading, const std::string& own, std::string_view tied_words) {
  const std::string tied = reading.location.outer().append(tied_words);
  const bool use_tied = !reading.tensors.has(own) && reading.tensors.has(tied) &&
                        reading.config["tie_word_embeddings"].flag(true);
  return use_tied ? tied : own;
}

void reserve_positions_for_padding(Reading& reading, TokenStem& stem, bool fixed) {
  const JsonValue given = reading.config["pad_token_id"];
  const bool stated = given && !fixed;
  const size_t id = stated ? given.count() : 1;
  size_t& max_tokens = reading.model.config.max_tokens;
  if (id + 1 >= max_tokens) throw Error("the padding id, ", id, ", leaves no positions");
  stem.position_padding_id = static_cast<int>(id);
  max_tokens -= id + 1;
  reading.report("position 0", id + 1, stated ? given.name() : "the architecture's default");
}

void read_tokenizer(Reading& reading) {
  const Config& config = reading.model.config;
  const std::string model_type = reading.from_transformers ? reading.model.family : "";
  Vocabulary vocabulary = read_vocabulary(reading.folder, {config.vocabulary, config.max_tokens, model_type});
  reading.report("tokenizer", vocabulary.table ? "yes" : "no", vocabulary.description);
  if (!vocabulary.table) return;

  TokenizerTable& tokenizer = reading.model.tokenizer.emplace(std::move(*vocabulary.table));
  if (config.token_types < 2) {
    tokenizer.passes_token_types = false;
    vocabulary.token_types_source = "the model has no second type";
  }
  reading.report("pair types", tokenizer.passes_token_types ? "0 and 1" : "all 0",
                 vocabulary.token_types_source);
  ignore_unread(reading, reading.folder.json("tokenizer_config.json"), kHarmlessTokenizerKeys, kTransformers,
                reading.config["transformers_version"]);
}

// Only the tokenizer knows what it pads with. BERT itself uses pad_token_id for nothing but training, so
// configs get it wrong: that of the multilingual MiniLM names its start token.
std::optional<Sourced<uint32_t>> find_padding_id(Reading& reading, const TokenStem& stem) {
  const bool tokenized = has_tokenizer(reading.folder);
  if (tokenized) {
    if (auto id = read_padding_id(reading.folder)) return id;
  }
  if (stem.position_padding_id >= 0)
    return {{static_cast<uint32_t>(stem.position_padding_id), "the model's positions"}};
  const JsonValue given = reading.config["pad_token_id"];
  if (tokenized || !given || given.number() < 0) return std::nullopt;
  return {{given.count(), given.name()}};
}

void read_padding(Reading& reading, const TokenStem& stem) {
  const auto id = find_padding_id(reading, stem);
  if (!id || id->value >= reading.model.config.vocabulary)
    return reading.report("padding id", "unknown", "no file names a token that only pads");
  reading.model.config.padding_id = static_cast<int32_t>(id->value);
  reading.report("padding id", id->value, id->source);
}

}  // namespace

TokenStem& read_words(Reading& reading, const std::string& name, std::string_view tied) {
  Config& config = reading.model.config;
  auto& stem = reading.model.stem.emplace<TokenStem>();
  stem.words = reading.tensors.take(words_name(reading, name, tied), {Tensors::kAny, config.width});
  config.input = InputKind::kTokens;
  config.vocabulary = reading.confirm("vocabulary", stem.words.rows, "vocab_size");
  return stem;
}

void read_tokenizing(Reading& reading) {
  read_tokenizer(reading);
  read_padding(reading, std::get<TokenStem>(reading.model.stem));
}

void read_token_stem(Reading& reading, const TokenStemKind& kind) {
  reading.config["position_embedding_type"].require_if_present(
      R"("absolute")", "and enc8 implements only absolute positions in this family");
  Config& config = reading.model.config;
  Tensors& tensors = reading.tensors;
  const std::string prefix = reading.location.module + "embeddings.";

  TokenStem& stem = read_words(reading, prefix + "word_embeddings.weight", kind.tied_words);
  stem.positions = tensors.take(prefix + "position_embeddings.weight", {Tensors::kAny, config.width});
  stem.norm = tensors.take_affine(prefix + "LayerNorm", {config.width});
  config.max_tokens = reading.confirm("positions", stem.positions.rows, "max_position_embeddings");
  if (kind.token_types) {
    stem.types = tensors.take(prefix + "token_type_embeddings.weight", {Tensors::kAny, config.width});
    config.token_types = reading.confirm("token types", stem.types.rows, "type_vocab_size");
  }
  if (kind.positions_follow_padding_id)
    reserve_positions_for_padding(reading, stem, kind.padding_id_is_fixed);
  refuse_tensors_under(reading, prefix);
  read_tokenizing(reading);
}

}  // namespace enc8::tools
