// The calls of enc8_text.h that answer texts and cut them.

#include <cmath>

#include "c_api/c_runner.h"
#include "io/scratch.h"
#include "reference/accuracy.h"
#include "support/spans.h"

namespace enc8::testing {
namespace {

struct CTextRunner : CRunner {
  template <class Source>
  explicit CTextRunner(Source source) : CRunner(std::move(source)) {
    size_t size = 0, extra = 0;
    require_ok(enc8_text_session_bytes_needed(&model, &limits, nullptr, &size));
    require_ok(enc8_text_session_extra_bytes(&model, &limits, &extra));
    CHECK(size == sizes.scratch + extra);
    text_buffer.resize(size);
    enc8_arena arena = {text_buffer.data(), size};
    require_ok(enc8_text_session_create(&model, &encoder, &limits, &arena, nullptr, &text_session));
    CHECK(arena.remaining == 0);
  }

  double snr_of(const std::vector<float>& head) const {
    return tools::measure_accuracy(head, cases.at("plain")["head"], head.size()).median_snr;
  }

  std::vector<std::byte> text_buffer;
  enc8_text_session text_session;
};

constexpr const char* kSentences[] = {"The cats sat on a mat.", "", "bad dog", "a zebra ran"};

TEST_CASE("C embeds texts, and scores pairs") {
  CTextRunner sentence("sentence");
  enc8_texts texts = {.first = {kSentences, 4}};
  std::vector<float> embeddings(size_t{4} * 32), logits(size_t{4} * 3), scores(logits.size());
  size_t culprit = 0;
  require_ok(enc8_text_session_embed(&sentence.text_session, &texts, embeddings.data(), embeddings.size(),
                                     &culprit));
  CHECK(sentence.snr_of(embeddings) > 25);
  CHECK(culprit == SIZE_MAX);

  CTextRunner bert("bert");
  const char* second = "good, and not read";
  const size_t size = 4;
  texts.second = {&second, 1, &size};
  require_ok(enc8_text_session_classify(&bert.text_session, &texts, logits.data(), logits.size(), nullptr));
  CHECK(bert.snr_of(logits) > 25);
  require_ok(enc8_text_session_score(&bert.text_session, &texts, scores.data(), scores.size(), nullptr));
  CHECK(std::abs(scores[9] + scores[10] + scores[11] - 1) < 1e-5);
  CHECK(std::abs(std::log(scores[9] / scores[10]) - (logits[9] - logits[10])) < 1e-4);
}

TEST_CASE("C finds entities and answers, by their bytes") {
  CTextRunner tagger(spans_fixture("tagger")), answerer(spans_fixture("answerer"));
  CHECK(tagger.info.config.head == ENC8_HEAD_TOKEN_CLASSIFIER);
  CHECK(answerer.info.config.head == ENC8_HEAD_QUESTION_ANSWERING);
  const char* const strings[] = {"met", "猫 Anna"};
  const enc8_strings texts = {strings, 2}, one_word = {strings, 1};
  std::string found;
  const enc8_entity_sink note = [](void* context, const enc8_entity* entity) {
    *static_cast<std::string*>(context) += std::to_string(entity->text) + entity->label +
                                           std::to_string(entity->start) + std::to_string(entity->end) + " ";
  };
  enc8_tag_options options = {.aggregation = ENC8_AGGREGATION_SIMPLE};
  require_ok(enc8_text_session_tag(&tagger.text_session, &texts, nullptr, note, &found, nullptr));
  require_ok(enc8_text_session_tag(&tagger.text_session, &texts, &options, note, &found, nullptr));
  CHECK(found == "1PER48 1PER47 1PER78 ");

  enc8_answer answers[2];
  require_ok(
      enc8_text_session_answer(&answerer.text_session, &texts, &one_word, nullptr, answers, 2, nullptr));
  CHECK((answers[1].start == 0 && answers[1].end == 3 && answers[1].score > 0));

  options.aggregation = 2;
  check_fails(enc8_text_session_tag(&tagger.text_session, &texts, &options, note, &found, nullptr),
              ENC8_BAD_ARGUMENT, "aggregation");
  check_fails(enc8_text_session_tag(&tagger.text_session, &texts, nullptr, nullptr, nullptr, nullptr),
              ENC8_BAD_ARGUMENT, "sink");
  check_fails(enc8_text_session_answer(&answerer.text_session, &texts, nullptr, nullptr, answers, 2, nullptr),
              ENC8_BAD_ARGUMENT, "contexts");
  require_ok(enc8_text_session_set_interrupt(
      &tagger.text_session, [](void*) { return true; }, nullptr));
  check_fails(enc8_text_session_tag(&tagger.text_session, &texts, nullptr, note, &found, nullptr),
              ENC8_INTERRUPTED, "interrupted");

  const int32_t ids[] = {2, 10, 3};  // "Ann", whose label is the second
  const enc8_inputs inputs = {.ids = {ids, 3, {2, {1, 3}}}};
  float logits[3][5];
  require_ok(enc8_session_classify_tokens(&tagger.session, &inputs, &logits[0][0], 15));
  CHECK(std::ranges::max_element(logits[1]) == &logits[1][1]);
}

TEST_CASE("C reranks, with a prompt") {
  tools::FloatModel source = fixture("bert").source;
  source.config.labels = 1;
  source.config.scoring = Scoring::kSigmoid;
  source.head.labels.resize(1);
  source.head.prompts = {{"query", "the "}};
  CTextRunner runner(Converted{source});
  enc8_prompt prompt;
  require_ok(enc8_model_prompt(&runner.model, 0, &prompt));
  CHECK((runner.info.config.prompts == 1 && prompt.text == std::string("the ") && !prompt.is_default));

  const char* const queries[] = {"cat", "the cat"};
  const enc8_texts named = {.first = {queries, 1}, .second = {kSentences, 4}, .prompt = prompt.name};
  const enc8_texts spelled_out = {.first = {queries + 1, 1}, .second = {kSentences, 4}};
  std::vector<float> scores(4), expected(4);
  require_ok(enc8_text_session_rerank(&runner.text_session, &named, scores.data(), 4, nullptr));
  require_ok(enc8_text_session_score(&runner.text_session, &spelled_out, expected.data(), 4, nullptr));
  CHECK(scores == expected);
  CHECK(scores[0] != scores[1]);
}

TEST_CASE("C names the text at fault, and cuts only when asked") {
  CTextRunner runner("sentence");
  size_t limit = 0, culprit = 0;
  require_ok(enc8_text_session_max_tokens(&runner.text_session, &limit));
  const std::string fitting = repeat("dog ", limit - 2), longer = fitting + "cat";
  const char* strings[] = {fitting.c_str(), longer.c_str()};
  enc8_texts texts = {.first = {strings, 2}};
  float out[2][32];
  const auto embed = [&] {
    return enc8_text_session_embed(&runner.text_session, &texts, &out[0][0], 64, &culprit);
  };

  check_fails(embed(), ENC8_OVER_LIMIT, "text 1: ");
  CHECK(culprit == 1);
  texts.truncate = true;
  require_ok(embed());
  CHECK(std::ranges::equal(out[0], out[1]));

  strings[1] = nullptr;
  check_fails(embed(), ENC8_BAD_ARGUMENT, "texts.first[1] is null");
  check_fails(enc8_text_session_embed(&runner.text_session, nullptr, &out[0][0], 64, nullptr),
              ENC8_BAD_ARGUMENT, "texts is null");
  runner.text_session = {};
  check_fails(embed(), ENC8_BAD_ARGUMENT, "empty handle");
}

TEST_CASE("C's tokenizer cuts only when asked") {
  const CRunner runner("bert");
  enc8_tokenizer tokenizer;
  require_ok(enc8_tokenizer_open(&runner.model, &tokenizer));
  enum : int32_t { kCls = 2, kSep = 3, kCat = 7, kDog = 8 };
  std::vector<int32_t> ids(5);
  size_t count = 0;

  check_fails(enc8_tokenizer_encode(&tokenizer, "cats", 4, ids.data(), 3, &count), ENC8_OVER_LIMIT,
              "3 tokens");
  require_ok(enc8_tokenizer_encode_truncated(&tokenizer, "cats", 4, ids.data(), 3, &count));
  CHECK(ids == std::vector<int32_t>{kCls, kCat, kSep, 0, 0});

  check_fails(enc8_tokenizer_encode_pair(&tokenizer, "dog", 3, "cats", 4, ids.data(), nullptr, 5, &count),
              ENC8_OVER_LIMIT, "5 tokens");
  require_ok(
      enc8_tokenizer_encode_pair_truncated(&tokenizer, "dog", 3, "cats", 4, ids.data(), nullptr, 5, &count));
  CHECK(ids == std::vector<int32_t>{kCls, kDog, kSep, kCat, kSep});
}

TEST_CASE("C gets offsets, and texts from ids") {
  const CRunner runner("bert");
  enc8_tokenizer tokenizer;
  require_ok(enc8_tokenizer_open(&runner.model, &tokenizer));
  enc8_token tokens[3];
  size_t count = 0;
  require_ok(enc8_tokenizer_count_tokens(&tokenizer, " dog Cats", 9, &count));
  CHECK(count == 3);
  check_fails(enc8_tokenizer_tokenize(&tokenizer, " dog Cats", 9, false, tokens, 2, &count), ENC8_OVER_LIMIT,
              "2 tokens");
  require_ok(enc8_tokenizer_tokenize(&tokenizer, " dog Cats", 9, true, tokens, 2, &count));
  require_ok(enc8_tokenizer_tokenize(&tokenizer, " dog Cats", 9, false, tokens, 3, &count));
  CHECK((tokens[1].starts_word && tokens[1].start == 5 && tokens[1].end == 8));
  CHECK((!tokens[2].starts_word && tokens[2].start == 8 && tokens[2].end == 9));

  const int32_t ids[] = {2, tokens[0].id, tokens[1].id, tokens[2].id};
  char text[16];
  require_ok(enc8_tokenizer_decode(&tokenizer, ids, 4, false, text, sizeof text, &count));
  CHECK(std::string(text, count) == "dog cats");
  require_ok(enc8_tokenizer_decoded_size(&tokenizer, ids, 4, true, &count));
  CHECK(count == std::string_view("[CLS] dog cats").size());
}

}  // namespace
}  // namespace enc8::testing
