#pragma once

// What a model is asked about, read a batch at a time so that memory does not grow with the input.

#include <cstddef>

#include "enc8/encoder.h"

namespace enc8::tools {

class Samples {
 public:
  virtual ~Samples() = default;

  virtual size_t size() const = 0;
  virtual size_t tokens() const = 0;  // in each sample, with its padding

  // How many samples are worth reading at once.
  virtual size_t batch_size(size_t threads) const;

  // Valid until the next call.
  virtual Inputs read(size_t first, size_t count) = 0;
};

// As require(), for a call on the batch that starts at sample `first`.
void require_of_batch(const Status& status, size_t first);

}  // namespace enc8::tools
