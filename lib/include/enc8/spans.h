#pragma once

// What a TextSession finds in texts. Offsets are bytes, and `end` is just past the last.

#include <concepts>
#include <cstddef>
#include <string_view>

namespace enc8 {

// Which tokens' labels count, under the names that Hugging Face's pipeline has for them.
enum class Aggregation {
  kFirst,   // a word has the label of its first token, which is the one that most models are trained on
  kSimple,  // each token has its own, so an entity can be part of a word
};

struct TagOptions {
  Aggregation aggregation = Aggregation::kFirst;
};

struct Entity {
  size_t text = 0;         // an index into the call's texts
  std::string_view label;  // without B-, I- and the like; it lies in the model's bytes, followed by a NUL
  float score = 0;         // the mean of its words' or tokens'
  size_t start = 0;
  size_t end = 0;
};

// A view of the caller's function, which gets each entity as it is found. It must not throw.
class EntitySink {
 public:
  template <std::invocable<const Entity&> Function>
  EntitySink(const Function& function)
      : function_(&function), call_([](const void* erased, const Entity& entity) {
          (*static_cast<const Function*>(erased))(entity);
        }) {}

  void operator()(const Entity& entity) const { call_(function_, entity); }

 private:
  const void* function_;
  void (*call_)(const void* function, const Entity& entity);
};

struct AnswerOptions {
  size_t max_tokens = 15;  // in an answer
  // For a model that was trained to say that a context has no answer, as on SQuAD 2: let it.
  bool allow_empty = false;
};

// A part of the context. It is empty if the context has no tokens, or by AnswerOptions::allow_empty.
struct Answer {
  float score = 0;
  size_t start = 0;
  size_t end = 0;
};

}  // namespace enc8
