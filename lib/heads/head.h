#pragma once

// A head turns each sample's last hidden state into an answer. Each kind is one file, which owns its loading,
// its scratch memory and its run, and one row of the table in head.cc.

#include <cstddef>

#include "enc8/model.h"
#include "format/loader.h"
#include "nn/key_list.h"
#include "nn/worker.h"

namespace enc8::detail {

class Head {
 public:
  // The number of floats in a sample's answer.
  virtual size_t outputs() const = 0;

  // If so, the last layer need compute no other row than that of each sample's first unpadded token.
  virtual bool reads_first_token_only() const = 0;

  // Writes a row of `out` for each of `samples`, every one of which has tokens in `tokens`.
  virtual void apply(TokenRows<const float> hidden, const KeyList& tokens, size_t samples, Rows<float> out,
                     Worker& worker) const = 0;

 protected:
  ~Head() = default;
};

struct HeadType {
  // Fills in its part of `config`. Null unless the loader loads.
  const Head* (*load)(Loader& load, const schema::Model& file, Config& config);

  // Makes the requests that `apply` will make of its worker.
  void (*plan_scratch)(const ScratchPlan& plan, const Config& config);
};

// Null for a model without a head.
const HeadType* head_type(Loader& load, const schema::Model& file);

}  // namespace enc8::detail
