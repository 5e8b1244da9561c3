#pragma once

#include <catch_amalgamated.hpp>
#include <string>
#include <vector>

#include "enc8/enc8.h"
#include "support/models.h"

namespace enc8::testing {

inline void require_ok(const enc8_status& status) {
  INFO(status.message);
  REQUIRE(status.code == ENC8_OK);
}

inline void check_fails(const enc8_status& status, enc8_code code, const std::string& text) {
  CHECK_THAT(status.message, Catch::Matchers::ContainsSubstring(text));
  CHECK(status.code == code);
}

template <class CTensor, class T>
CTensor c_tensor(const Tensor<T>& tensor) {
  CTensor result = {tensor.values.data(), tensor.values.size(), {tensor.shape.rank}};
  std::ranges::fill(result.shape.dims, 77);  // what lies past the rank must not matter
  std::copy_n(tensor.shape.dims.begin(), tensor.shape.rank, result.shape.dims);
  return result;
}

inline enc8_inputs c_inputs(const Inputs& inputs) {
  const auto mask = [](const HideMask& given) {
    return enc8_hide_mask{c_tensor<enc8_flags>(given.flags), c_tensor<enc8_floats>(given.addends)};
  };
  return {.src = c_tensor<enc8_floats>(inputs.src),
          .pos = c_tensor<enc8_floats>(inputs.pos),
          .ids = c_tensor<enc8_ids>(inputs.ids),
          .token_types = c_tensor<enc8_ids>(inputs.token_types),
          .key_padding_mask = mask(inputs.key_padding_mask),
          .src_mask = mask(inputs.src_mask),
          .attention_mask = c_tensor<enc8_flags>(inputs.attention_mask.flags),
          .causal = inputs.causal,
          .layout = inputs.layout == Layout::kBatchFirst ? ENC8_BATCH_FIRST : ENC8_SEQUENCE_FIRST};
}

// A fixture, made ready through the C API alone, in an arena of exactly the size that it asks for.
struct CRunner {
  explicit CRunner(const std::string& name, const enc8_options* options = nullptr,
                   const enc8_executor* executor = nullptr)
      : CRunner(fixture(name), options, executor) {
    cases = fixture_cases(name);
  }

  explicit CRunner(Converted made, const enc8_options* options = nullptr,
                   const enc8_executor* executor = nullptr)
      : converted(std::move(made)) {
    require_ok(enc8_model_open(converted.file.bytes().data(), converted.file.bytes().size(), &model));
    require_ok(enc8_model_describe(&model, &info));
    limits = {4, info.config.input == ENC8_INPUT_FEATURES ? 70U : 0U, executor ? 2U : 1U};
    require_ok(enc8_encoder_bytes_needed(&model, options, &sizes.weights));
    require_ok(enc8_session_bytes_needed(&model, &limits, options, &sizes.scratch));

    buffer.resize(sizes.weights + sizes.scratch);
    enc8_arena arena = {buffer.data(), buffer.size()};
    require_ok(enc8_encoder_prepare(&model, &arena, options, &encoder));
    require_ok(enc8_session_create(&encoder, &limits, &arena, executor, &session));
    REQUIRE(arena.remaining == 0);
  }

  enc8_inputs inputs(const std::string& name = "plain") { return c_inputs(cases.at(name).inputs()); }

  std::vector<float> run(const enc8_inputs& given) {
    enc8_shape shape;
    require_ok(enc8_encoder_output_shape(&encoder, &given, &shape));
    REQUIRE(shape.rank == 3);
    std::vector<float> out(shape.dims[0] * shape.dims[1] * shape.dims[2]);
    require_ok(enc8_session_run(&session, &given, out.data(), out.size()));
    return out;
  }

  Converted converted;
  std::map<std::string, Case> cases;
  enc8_model model;
  enc8_model_info info;
  enc8_limits limits;
  enc8_arena_sizes sizes;
  std::vector<std::byte> buffer;
  enc8_encoder encoder;
  enc8_session session;
};

}  // namespace enc8::testing
