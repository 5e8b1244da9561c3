#pragma once

#include <cstddef>

#include "enc8/model.h"
#include "model/file.h"

namespace enc8::detail {

// FlatBuffers' verifier proves only that each offset stays inside the file. This checks that each size agrees
// with the others and each value is one the kernels can take, so that `prepare` and `run` need check nothing.
Result<Config> verify_meaning(const schema::Model& model, size_t file_bytes);

}  // namespace enc8::detail
