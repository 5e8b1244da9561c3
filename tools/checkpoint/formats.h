#pragma once

// Readers for one file of a checkpoint. They fill in the tensors and the arguments.

#include <memory>

#include "checkpoint/checkpoint.h"
#include "checkpoint/source.h"

namespace enc8::tools {

// Picks the reader by the file's contents. The error for any other file says what that file is.
Checkpoint read_weights(const std::shared_ptr<const Source>& source);

bool is_safetensors(Bytes file);
Checkpoint read_safetensors(const std::shared_ptr<const Source>& source);

// Both of torch.save's formats.
bool is_torch(Bytes file);
Checkpoint read_torch(const std::shared_ptr<const Source>& source);

}  // namespace enc8::tools
