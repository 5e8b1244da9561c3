#pragma once

#include <vector>

#include "enc8/model.h"
#include "import/weights.h"

namespace enc8::tools {

Matrix transposed(const Matrix& matrix);

// a @ b. `b` may have more rows than `a` has columns.
Matrix product(const Matrix& a, const Matrix& b);

// Each row of `x` through a linear layer.
Matrix linear(const Matrix& x, const Affine& layer);

// With `rms`, the mean is taken to be zero. A norm that is not present changes nothing.
Matrix layer_norm(Matrix x, const Affine& norm, float epsilon, bool rms = false);
Matrix activated(Matrix x, Activation activation);

// `b` may have more rows than `a`.
Matrix operator+(Matrix a, const Matrix& b);

}  // namespace enc8::tools
