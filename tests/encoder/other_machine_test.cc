// What the build machine works out must hold on the device.
//
// The first run leaves its results in the folder $ENC8_NATIVE_RESULTS. Later runs, on emulated CPUs, are held
// to them. Without that variable, this machine is held to its own.

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

namespace fs = std::filesystem;

// What the first run gave for `name`.
std::string native_result(const std::string& name, const std::string& own) {
  const char* folder = std::getenv("ENC8_NATIVE_RESULTS");
  if (!folder) return own;
  const fs::path path = fs::path(folder) / name;
  fs::create_directories(folder);
  if (!fs::exists(path)) std::ofstream(path, std::ios::binary) << own;
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

std::string as_text(const Converted& model) {
  return {reinterpret_cast<const char*>(model.file.bytes().data()), model.file.bytes().size()};
}

TEST_CASE("Every conversion of a checkpoint, on any machine, writes the same bytes") {
  const std::string name = GENERATE(from_range(kFixtures));
  CAPTURE(name);
  CHECK((as_text(fixture(name)) == native_result(name + ".enc8", as_text(fixture(name)))));
}

TEST_CASE("Buffers of the build machine's portable sizes take a run on any ISA and word size") {
  const std::string name = GENERATE(from_range(kFixtures));
  const bool in_place = GENERATE(false, true);
  CAPTURE(name, in_place);
  const Converted converted = fixture(name);
  const Model model = value_of(Model::open(converted.file.bytes()));
  const Limits limits = limits_for(converted, 3);
  const ArenaSizes own = value_of(portable_arena_sizes(model, limits, true, in_place));
  const auto native = [&](const std::string& part, size_t size) {
    return std::stoul(native_result(name + (in_place ? ".in-place." : ".") + part, std::to_string(size)));
  };
  const Guarded<std::byte> weights(native("weights", own.weights)), scratch(native("scratch", own.scratch));

  Case example = fixture_cases(name).rbegin()->second;
  std::vector<float> out(example["expected"].size());
  for (const Isa isa : supported_isas()) {
    Arena for_weights(weights.span()), for_scratch(scratch.span());
    const Encoder encoder =
        value_of(Encoder::prepare(model, for_weights, {.isa = isa, .in_place = in_place}));
    require_ok(
        value_of(Session::create(encoder, limits, for_scratch, kThreadPerTask)).run(example.inputs(), out));
    check_close(out, example["expected"], model.config().width);
  }
}

}  // namespace
}  // namespace enc8::testing
