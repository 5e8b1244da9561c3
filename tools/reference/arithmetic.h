#pragma once

// All but `activated` give the same bits on every machine, which the converter relies on.

#include <vector>

#include "enc8/model.h"
#include "import/weights.h"

namespace enc8::tools {

Matrix transposed(const Matrix& matrix);
Matrix submatrix(const Matrix& matrix, size_t top, size_t rows, size_t left, size_t columns);

// The rows of `a`, then those of `b`.
Matrix stacked(Matrix a, const Matrix& b);

// a @ b. `b` may have more rows than `a` has columns.
Matrix product(const Matrix& a, const Matrix& b);

// Each row of `x` through a linear layer.
Matrix linear(const Matrix& x, const Affine& layer);

// Over time, with three taps and a row for each frame.
Matrix convolve(const Matrix& frames, const Affine& kernel, size_t stride);

// With `rms`, the mean is taken to be zero. A norm that is not present changes nothing.
Matrix layer_norm(Matrix x, const Affine& norm, float epsilon, bool rms = false);
Matrix activated(Matrix x, Activation activation);

// `b` may have more rows than `a`.
Matrix operator+(Matrix a, const Matrix& b);

}  // namespace enc8::tools
