#pragma once

// Takes a ResNet from a model file. Nothing here refers to the code that runs one, so an app that only opens
// models does not link that.

#include <cstddef>

#include "format/loader.h"
#include "nn/resnet.h"

namespace enc8::detail {

// Told of each block in turn, also when the loader only counts and keeps none.
class BlockObserver {
 public:
  virtual void add(const ResidualBlock& block) = 0;

 protected:
  ~BlockObserver() = default;
};

// `width` is that of the tokens. `observer` may be null.
ResNet load_resnet(Loader& load, const schema::ResNet& from, size_t width, BlockObserver* observer);

}  // namespace enc8::detail
