#pragma once

#include "convert/model_file.h"
#include "convert/options.h"
#include "import/float_model.h"

namespace enc8::tools {

// Reads and quantizes two matrices at a time at most. The result has been through Model::open.
ModelFile convert(const FloatModel& source, const ConvertOptions& options = {});

}  // namespace enc8::tools
