#pragma once

#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {

// A small DETR, an input, and its output from a plain run on one thread.
struct Example {
  Converted converted = fixture("detr");
  Model model = value_of(Model::open(converted.file.bytes()));
  Case data = fixture_cases("detr")["grid"];
  Inputs inputs = data.inputs();
  Limits limits = {2, 20};
  std::vector<float> expected = Runner(converted.file.bytes(), limits).run(inputs);
  size_t weights = value_of(Encoder::bytes_needed(model));
  size_t scratch = value_of(Session::bytes_needed(model, limits));

  // Free of Catch2's macros, which are for one thread of one process.
  bool runs_in(std::span<std::byte> buffer) const {
    Arena arena(buffer);
    const Result<Encoder> encoder = Encoder::prepare(model, arena);
    return encoder && runs_on(*encoder, arena);
  }

  bool runs_on(const Encoder& encoder, Arena& arena) const {
    Result<Session> session = Session::create(encoder, limits, arena);
    std::vector<float> out(expected.size());
    return session && session->run(inputs, out) && same_bits(out, expected);
  }
};

}  // namespace enc8::testing
