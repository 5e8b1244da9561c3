#pragma once

#include "enc8/status.h"
#include "encoder/batch.h"

namespace enc8::detail {

// Takes a batch from its inputs to its last hidden state, in batch.stream.
Status run_stack(const Batch& batch);

}  // namespace enc8::detail
