#include <set>
#include <string>

#include "fixtures.h"
#include "io/error.h"
#include "io/json.h"
#include "io/scratch.h"
#include "io/text_file.h"

namespace enc8::text::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

struct Change {
  const char* folder;
  const char* file;
  const char* pointer;
  const char* value;
  const char* message;

  tools::Vocabulary read() const {
    const Copy scratch(folder);
    scratch.set(file, pointer, json::parse(value));
    return scratch.read();
  }
};

void check_none(const tools::Vocabulary& vocabulary, const char* reason) {
  CHECK_FALSE(vocabulary.table);
  CHECK_THAT(vocabulary.description, ContainsSubstring(reason));
}

TEST_CASE("the description gives each setting's source") {
  tools::Folder folder(fixture("sentence"));
  const tools::Vocabulary vocabulary = tools::read_vocabulary(folder, {kVocabulary, kPositions});
  CHECK_THAT(vocabulary.description,
             ContainsSubstring("pieces (tokenizer.json)") &&
                 ContainsSubstring("uncased (sentence_bert_config.json: do_lower_case)") &&
                 ContainsSubstring("accents kept") && ContainsSubstring("CJK split (the default)") &&
                 ContainsSubstring("32 tokens (sentence_bert_config.json: max_seq_length)"));

  std::multiset<std::string> files;
  for (const fs::path& file : folder.files_read())
    files.insert(file.lexically_relative(fixture("sentence")).generic_string());
  CHECK(files == std::multiset<std::string>{"config.json", "sentence_bert_config.json", "tokenizer.json",
                                            "tokenizer_config.json"});
}

TEST_CASE("vocab.txt may have a byte-order mark, CRLF, trailing spaces and no final newline") {
  const Copy scratch("uncased");
  const tools::TextFile original(fixture("uncased") / "vocab.txt");
  std::string text = "\xEF\xBB\xBF";
  for (const std::string_view line : original.lines()) text.append(line).append(" \u3000\r\n");
  scratch.write("vocab.txt", text.substr(0, text.size() - 2));

  const Packed packed(read_table(scratch.path()));
  const json texts = tools::read_json(fixture("texts.json"));
  const json expected = tools::read_json(fixture("uncased") / "expected.json")["ids"];
  for (size_t i = 0; i < texts.size(); ++i)
    CHECK(packed.ids(texts[i].get<std::string>()) == expected[i].get<Ids>());
}

TEST_CASE("empty and repeated lines of vocab.txt keep their ids") {
  const Copy scratch("uncased");
  scratch.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n\nb\na\n");
  CHECK(Packed(read_table(scratch.path())).ids("a b") == Ids{2, 8, 7, 3});
}

TEST_CASE("entries that no word can have may lie beyond the model's vocabulary") {
  const Copy scratch("uncased");
  scratch.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n[unused0]\na\n\n[unused1]\n");
  tools::Folder folder(scratch.path());
  const tools::Vocabulary vocabulary = tools::read_vocabulary(folder, {7, kPositions});
  REQUIRE(vocabulary.table);
  CHECK(Packed(tools::stored_tokenizer(*vocabulary.table)).decoded({5, 6}) == "[unused0] a");
}

TEST_CASE("a carriage return ends no line of vocab.txt") {
  const Copy scratch("uncased");
  scratch.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nx\ry\na\r\r\nb\n");
  CHECK(Packed(read_table(scratch.path())).ids("a b") == Ids{2, 6, 7, 3});
}

TEST_CASE("an early tokenizer.json does not name its kind of model") {
  const Copy scratch("generic");
  json file = tools::read_json(scratch.path() / "tokenizer.json");
  file["model"].erase("type");
  scratch.write("tokenizer.json", file.dump());
  CHECK(scratch.read().table);
  file["model"].erase("max_input_chars_per_word");
  scratch.write("tokenizer.json", file.dump());
  check_none(scratch.read(), "model.type");
}

TEST_CASE("a setting that is not reproduced gives no table, and is named") {
  constexpr const char* kConfig = "tokenizer_config.json";
  constexpr const char* kFile = "tokenizer.json";
  const Change changes[] = {
      {"uncased", "config.json", "/model_type", R"("albert")", "albert"},
      {"uncased", "config.json", "/model_type", R"("xlm-roberta")", "no tokenizer.json"},
      {"uncased", "config.json", "/model_type", "null", "model_type"},
      {"uncased", "config.json", "/tokenizer_class", R"("BertJapaneseTokenizer")", "BertJapaneseTokenizer"},
      {"uncased", kConfig, "/tokenizer_class", R"("AlbertTokenizer")", "AlbertTokenizer"},
      {"uncased", kConfig, "/tokenizer_class", R"("PreTrainedTokenizerFast")", "needs tokenizer.json"},
      {"uncased", kConfig, "/auto_map", R"({"AutoTokenizer": ["own.Own", null]})", "auto_map"},
      {"uncased", kConfig, "/chat_template", R"("{{ messages }}")", "chat_template"},
      {"uncased", "chat_template.jinja", "", "0", "chat_template.jinja"},
      {"uncased", kConfig, "/vocab", R"({"a": 0})", "sets vocab"},
      {"uncased", kConfig, "/model_specific_special_tokens", R"({"image_token": "<i>"})", "image_token"},
      {"uncased", "special_tokens_map.json", "/do_lower_case", "false",
       "special_tokens_map.json sets do_lower_case"},
      {"generic", kFile, "/version", R"("2.0")", "version"},
      {"uncased", kConfig, "/split_special_tokens", "true", "split_special_tokens"},
      {"uncased", kConfig, "/truncation_side", R"("left")", "truncation_side"},
      {"uncased", kConfig, "/model_max_length", "2", "model_max_length"},
      {"uncased", kConfig, "/cls_token", "null", "no cls_token"},
      {"uncased", kConfig, "/bos_token", R"("<\n>")", R"(tokenizer_config.json: bos_token is "<\x0)"},
      {"uncased", kConfig, "/own_token", R"({"content": "<s>"})", "own_token"},
      {"uncased", kConfig, "/additional_special_tokens", R"([{"content": "<s>"}])", "special_tokens[0]"},
      {"older-files", kConfig, "/unk_token", R"("<y>")", "unk_token"},
      {"uncased", "added_tokens.json", "", R"({"ab": 200, "AB": 201})", "same as another"},
      {"uncased", "added_tokens.json", "", R"({"\u0301": 200})", "is empty"},
      {"decoder", kFile, "/model/type", R"("BPE")", "BPE"},
      {"generic", kFile, "/model/type", R"("WordLevel")", "WordLevel"},
      {"decoder", kFile, "/model/continuing_subword_prefix", R"("@")", "continuing_subword_prefix"},
      {"generic", kFile, "/model/max_input_chars_per_word", "257", "max_input_chars_per_word"},
      {"generic", kFile, "/model/vocab/far", "512", "the id 512"},
      {"generic", kFile, "/normalizer/type", R"("NFKC")", "normalizer.type"},
      {"generic", kFile, "/normalizer/clean_text", "false", "clean_text"},
      {"generic", kFile, "/pre_tokenizer/type", R"("Whitespace")", "pre_tokenizer.type"},
      {"generic", kFile, "/post_processor", "null", "post_processor.type"},
      {"decoder", kFile, "/post_processor/single", "[]", "post_processor.single"},
      {"decoder", kFile, "/post_processor/pair/3/Sequence/type_id", "0", "post_processor.pair"},
      {"decoder", kFile, "/post_processor",
       R"({"type": "RobertaProcessing", "cls": ["", 1], "sep": ["", 2]})", "does not frame"},
      {"decoder", kFile, "/post_processor/special_tokens/[CLS]/ids", "[3, 4, 5]", "post_processor.single"},
      {"generic", kFile, "/truncation/direction", R"("Left")", "truncation.direction"},
      {"generic", kFile, "/added_tokens/2/single_word", "true", "single_word"},
      {"generic", kFile, "/added_tokens/6/content", R"(" york")", "rstrip"},
      {kBytePairs, kFile, "/model/dropout", "0.1", "dropout"},
      {kBytePairs, kFile, "/model/continuing_subword_prefix", R"("##")", "continuing_subword_prefix"},
      {kBytePairs, kFile, "/model/end_of_word_suffix", R"("</w>")", "end_of_word_suffix"},
      {kBytePairs, kFile, "/model/merges", R"(["th e", "t h"])", "out of order"},
      {kBytePairs, kFile, "/model/vocab/x", "5", "two pieces"},
      {kBytePairs, kFile, "/normalizer/type", R"("NFD")", "NFD"},
      {kBytePairs, kFile, "/pre_tokenizer/type", R"("Split")", "Split"},
      {kBytePairs, kFile, "/pre_tokenizer/use_regex", "false", "use_regex"},
      {kBytePairs, kFile, "/post_processor/pair/0/SpecialToken/id", R"("</s>")", "post_processor.pair"},
      {kBytePairs, kConfig, "/tokenizer_class", R"("T5Tokenizer")", "does not go with"},
      {kUnigram, kFile, "/model/byte_fallback", "true", "byte_fallback"},
      {kUnigram, kFile, "/model/unk_id", "null", "unk_id"},
      {kUnigram, kFile, "/normalizer/normalizers/1", R"({"type": "Lowercase"})", "Lowercase"},
      {kUnigram, kFile, "/normalizer", R"({"type": "Replace", "pattern": {"String": "``"}, "content": " "})",
       "pattern"},
      {kUnigram, kFile, "/pre_tokenizer/replacement", R"("_")", "replacement"},
      {kUnigram, kFile, "/pre_tokenizer/prepend_scheme", R"("first")", "prepend_scheme"},
      {kUnigram, kFile, "/pre_tokenizer/split", "false", "split"},
  };
  for (const Change& change : changes) {
    CAPTURE(change.pointer, change.value);
    check_none(change.read(), change.message);
  }
}

TEST_CASE("other reasons for no table") {
  const Copy scratch("uncased");
  check_none(read_vocabulary(scratch.path(), 2), "only 2 positions");
  scratch.write("added_tokens.json", json{{std::string(kMaxAddedTokenBytes + 1, 'a'), 200}}.dump());
  check_none(scratch.read(), "more than 256 bytes");
  scratch.write("vocab.txt", "a\na\n[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n");
  scratch.write("added_tokens.json", R"({"b": 7})");
  check_none(scratch.read(), "two special or added tokens have the id 6");
  fs::remove(scratch.path() / "vocab.txt");
  check_none(scratch.read(), "neither tokenizer.json nor vocab.txt");
}

TEST_CASE("pieces that break a limit give no table") {
  const Copy unigram(kUnigram), byte_pairs(kBytePairs);
  unigram.set("tokenizer.json", "/model/vocab/5/0", std::string(kMaxUnigramBytes + 1, 'a'));
  check_none(unigram.read(), "more than 96 bytes");
  byte_pairs.set("tokenizer.json", "/model/vocab/" + std::string(kMaxLookahead + 1, 'a'), 400);
  check_none(byte_pairs.read(), "more than 768 bytes");
  check_none(read_vocabulary(fixture("bpe")), "no piece for the byte 0");
}

TEST_CASE("RoBERTa's older files give the same ids, with CRLF too") {
  const Copy scratch(kBytePairs);
  scratch.set("tokenizer_config.json", "",
              {{"tokenizer_class", "RobertaTokenizer"}, {"mask_token", nullptr}});
  const Ids expected = Packed(read_table(scratch.path())).ids("the cat's baba");
  const json model = tools::read_json(scratch.path() / "tokenizer.json")["model"];
  std::string merges = "#version: 0.2\r\n";
  for (const json& merge : model["merges"])
    merges += merge[0].get<std::string>() + " " + merge[1].get<std::string>() + "\r\n";
  scratch.write("merges.txt", merges);
  scratch.write("vocab.json", model["vocab"].dump());
  fs::remove(scratch.path() / "tokenizer.json");
  CHECK(Packed(read_table(scratch.path())).ids("the cat's baba") == expected);
}

TEST_CASE("a special token that the model has no word for is left out, and reported") {
  const Copy scratch(kUnigram);
  const size_t size = read_table(scratch.path()).scores.size();
  scratch.set("tokenizer_config.json", "/tokenizer_class", "CamembertTokenizer");
  tools::Folder folder(scratch.path());
  const tools::Vocabulary vocabulary = tools::read_vocabulary(folder, {size + 2, kPositions});
  CHECK(vocabulary.table);
  CHECK_THAT(vocabulary.description, ContainsSubstring("1 left out, such as <unk>NOTUSED"));
}

TEST_CASE("a value of the wrong type is an error that names it") {
  const Change changes[] = {
      {"cased", "tokenizer_config.json", "", "[]", "tokenizer_config.json must be an object"},
      {"cased", "tokenizer_config.json", "/do_lower_case", R"("no")", "do_lower_case must be"},
      {"cased", "tokenizer_config.json", "/model_max_length", R"("512")", "must be a number"},
      {"cased", "tokenizer_config.json", "/cls_token", R"({"__type": "AddedToken"})", "cls_token.content"},
      {"cased", "tokenizer_config.json", "/added_tokens_decoder/x", R"({"content": "a"})", "id as its key"},
      {"generic", "tokenizer.json", "/model/vocab", "null", "is missing"},
      {"generic", "tokenizer.json", "/model/vocab/a", "-1", "model.vocab.a must be"},
      {"generic", "tokenizer.json", "/model/vocab/a", "4294967296", "model.vocab.a must be"},
      {"generic", "tokenizer.json", "/added_tokens", "{}", "must be a list"},
      {"generic", "tokenizer.json", "/post_processor/cls", "[]", "a token and an id"},
      {kBytePairs, "tokenizer.json", "/model/merges/1", R"("a b c")", "merges[1] must be two pieces"},
      {kBytePairs, "tokenizer.json", "/model/merges/1", R"("x y")", R"(needs "xy")"},
      {kUnigram, "tokenizer.json", "/model/vocab/5", R"(["a"])", "vocab[5] must be a piece and its score"},
      {kUnigram, "tokenizer.json", "/normalizer/normalizers/0/precompiled_charsmap", R"("A*")", "not Base64"},
      {kUnigram, "tokenizer.json", "/normalizer/normalizers/0/precompiled_charsmap", R"("AAQAAAAA")",
       "is damaged"},
  };
  for (const Change& change : changes) {
    CAPTURE(change.pointer, change.value);
    CHECK_REFUSED(change.read(), change.message);
  }
}

TEST_CASE("token types are passed where transformers passes them") {
  for (const json& sample : tools::read_json(fixture("token_types.json"))) {
    CAPTURE(sample.dump());
    const Copy scratch("cased-stripped");
    scratch.write("tokenizer_config.json", sample["settings"].dump());
    CHECK(read_table(scratch.path()).passes_token_types == sample["passed"].get<bool>());
  }
}

TEST_CASE("the padding id is found in any kind of tokenizer") {
  const char* name = GENERATE("uncased", "decoder", "older-files", "unigram", "bpe", "added-padding");
  CAPTURE(name);
  tools::Folder folder(fixture(name));
  const auto id = tools::read_padding_id(folder);
  REQUIRE(id);
  CHECK(id->value == tools::read_json(fixture(name) / "expected.json")["padding_id"].get<uint32_t>());
}

TEST_CASE("a token that texts hold too is no padding id") {
  const Copy scratch("uncased");
  scratch.set("tokenizer_config.json", "/pad_token", "[MASK]");
  scratch.set("special_tokens_map.json", "/sep_token", "[MASK]");
  tools::Folder folder(scratch.path());
  CHECK_FALSE(tools::read_padding_id(folder));
}

TEST_CASE("an unreadable file is an error") {
  const Copy scratch("uncased");
  SECTION("cut short") { scratch.write("tokenizer.json", R"({"model": )"); }
  SECTION("empty") { scratch.write("vocab.txt", ""); }
  SECTION("Latin-1") { scratch.write("vocab.txt", "caf\xE9\n"); }
  CHECK_THROWS_AS(scratch.read(), tools::Error);
}

}  // namespace
}  // namespace enc8::text::testing
