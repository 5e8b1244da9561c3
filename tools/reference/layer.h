#pragma once

// The parts of a Transformer layer that encoders and decoders share. Matrices have a row for each token.

#include <functional>
#include <limits>

#include "enc8/model.h"
#include "import/float_model.h"

namespace enc8::tools {

inline constexpr float kHiddenKey = -std::numeric_limits<float>::infinity();

// What is added to a score, or kHiddenKey.
using ScoreMask = std::function<float(size_t head, size_t query, size_t key)>;

// 0 for a model that has none.
float relative_bias(const FloatModel& model, size_t head, size_t query, size_t key);

// Takes the inputs of the three projections. A query that sees no key gives its heads zeros.
Matrix attend(const Matrix& to_query, const Matrix& to_key, const Matrix& to_value,
              const FloatAttention& attention, size_t heads, const ScoreMask& mask = {});

// x + branch(x), with the norm before the branch or after the sum.
Matrix sublayer(const Matrix& x, const Affine& norm, const Config& config,
                const std::function<Matrix(const Matrix&)>& branch);

Matrix feed_forward_sublayer(const Matrix& x, const FloatFeedForward& block, const Config& config);

}  // namespace enc8::tools
