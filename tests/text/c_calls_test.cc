// The calls of enc8_text.h that answer texts and cut them.

#include <cmath>

#include "c_api/c_runner.h"
#include "io/scratch.h"
#include "reference/accuracy.h"

namespace enc8::testing {
namespace {

struct CTextRunner : CRunner {
  explicit CTextRunner(const std::string& name) : CRunner(name) {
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

}  // namespace
}  // namespace enc8::testing
