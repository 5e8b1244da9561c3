#pragma once

#include <span>

#include "enc8/status.h"
#include "encoder/batch.h"

namespace enc8::detail {

// Writes each sample's embedding or logits, from a batch that has been through the stack.
Status apply_head(const Batch& batch, Rows<float> out);

void logits_to_scores(Scoring scoring, std::span<float> logits);

}  // namespace enc8::detail
