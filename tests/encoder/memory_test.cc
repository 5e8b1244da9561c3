#include <optional>

#include "encoder/example.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE_METHOD(Example, "The queried size works at any alignment and with any contents") {
  for (size_t offset = 0; offset < 64; ++offset) {
    std::vector<std::byte> buffer(offset + weights + scratch, static_cast<std::byte>(offset * 4));
    CHECK(runs_in(std::span(buffer).subspan(offset)));
  }
}

TEST_CASE_METHOD(Example, "One byte less is an error that names the need, and takes nothing") {
  std::vector<std::byte> buffer(weights + scratch - 1);
  for (const size_t size : {size_t{0}, weights - 1}) {
    Arena arena({buffer.data(), size});
    check_fails(Encoder::prepare(model, arena).status(), Code::kArenaTooSmall,
                "needs " + std::to_string(weights));
    CHECK(arena.remaining() == size);
  }
  Arena arena(buffer);
  const Encoder encoder = value_of(Encoder::prepare(model, arena));
  check_fails(Session::create(encoder, limits, arena).status(), Code::kArenaTooSmall,
              "needs " + std::to_string(scratch));
}

TEST_CASE("An arena cannot be copied, and one that is moved from hands out nothing") {
  STATIC_CHECK_FALSE(std::is_copy_constructible_v<Arena>);
  STATIC_CHECK_FALSE(std::is_copy_assignable_v<Arena>);
  std::array<std::byte, 8> buffer = {};
  Arena first(buffer);
  const Arena second = std::move(first);
  CHECK(second.remaining() == 8);
  CHECK(first.remaining() == 0);  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("Callers' buffers may end at an unmapped page, and the output may replace the input") {
  ON_EVERY_ISA;
  const Converted model = fixture("odd-gelu-tanh");
  Runner runner(model.file.bytes(), {2, 7}, {isa});
  Random random;
  const Guarded<float> src(random.normal(size_t{7} * 2 * 21)), pos(random.normal(size_t{7} * 21)),
      addends(random.normal(49));
  const Guarded<bool> padding(14);
  for (size_t i = 0; i < 14; ++i) padding[i] = i % 5 == 0;
  const Inputs inputs = {.src = {src.span(), {7, 2, 21}},
                         .pos = {pos.span(), {7, 1, 21}},
                         .key_padding_mask = {padding.span(), {2, 7}},
                         .src_mask = {addends.span(), {7, 7}}};
  const std::vector<float> expected = runner.run(inputs);
  require_ok(runner.session.run(inputs, src.span()));
  CHECK(same_bits(src.span(), expected));
}

TEST_CASE("The file may be unmapped after prepare") {
  const std::string name = GENERATE(from_range(kFixtures));
  const Converted model = fixture(name);
  Case example = fixture_cases(name).rbegin()->second;
  std::optional<Guarded<std::byte>> file(std::in_place, model.file.bytes(), Model::kAlignment);
  Runner runner(file->span(), limits_for(model));
  file.reset();
  check_close(runner.run(example.inputs()), example["expected"], model.source.config.width);
}

}  // namespace
}  // namespace enc8::testing
