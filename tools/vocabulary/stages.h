#pragma once

// The stages of tokenizer.json.

#include <vector>

#include "vocabulary/pipeline.h"

namespace enc8::tools::tokenizing {

text::Kind read_kind(const JsonValue& model);

// The steps of a stage, with each Sequence opened. `list` is the key under which one has its steps.
std::vector<JsonValue> steps_of(const JsonValue& stage, const char* list);

// Refuses the stages of a WordPiece file unless they are BERT's.
void check_word_piece_stages(const JsonValue& file);

// For byte pairs and Unigram, whose kind is set.
void read_normalizer(const JsonValue& normalizer, Pipeline& pipeline);
void read_pre_tokenizer(const JsonValue& pre_tokenizer, Pipeline& pipeline);

// Sets the frame, and how offsets are trimmed.
void read_post_processor(const JsonValue& post_processor, text::Settings& settings);

}  // namespace enc8::tools::tokenizing
