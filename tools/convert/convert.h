#pragma once

#include "convert/model_file.h"
#include "import/float_model.h"

namespace enc8::tools {

struct ConvertOptions {
  // For a ReLU model, also store the layout of each down projection that lets a run skip zeros.
  bool skip_zeros = true;
};

// Reads and quantizes two matrices at a time at most. The result has been through Model::open.
ModelFile convert(const FloatModel& source, const ConvertOptions& options = {});

}  // namespace enc8::tools
