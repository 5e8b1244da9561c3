#pragma once

// The stages of a run, each on one block of tokens.

#include "encoder/block.h"

namespace enc8::detail {

// Starts the residual stream from features, ids, pixels or a spectrogram.
void embed_inputs(const Block& block);

// Stores k(x + pos) and v(x) for a block of batch.keys. All must be stored before any token attends.
void store_keys(const Block& block, const Layer& layer);

// x += out(attention(q(x + pos), keys, values)), with norm1 before or after.
void attend(const Block& block, const Layer& layer);

// x += down(activation(up(x))), with norm2 before or after.
void feed_forward(const Block& block, const Layer& layer);

}  // namespace enc8::detail
