#include "base/memory_plan.h"

#include <catch_amalgamated.hpp>

namespace enc8::detail {
namespace {

TEST_CASE("Phases of a plan share their bytes, and what follows comes after the longest") {
  std::array<char*, 5> places = {};
  const auto request = [&](MemoryPlan& plan) {
    places[0] = plan.array<char>(1);
    plan.overlay([&] { places[1] = plan.array<char>(100), places[2] = plan.array<char>(64); },
                 [&] { places[3] = plan.array<char>(65); });
    places[4] = plan.array<char>(1);
  };
  MemoryPlan counter;
  request(counter);
  CHECK(places == std::array<char*, 5>{});
  CHECK(counter.bytes_needed() == 64 + 192 + 64 + 63);

  std::vector<std::byte> buffer(counter.bytes_needed());
  MemoryPlan plan(buffer);
  request(plan);
  char* const first = places[0];
  CHECK(reinterpret_cast<uintptr_t>(first) % 64 == 0);
  CHECK(places == std::array{first, first + 64, first + 192, first + 64, first + 256});
}

TEST_CASE("A plan that overflows needs more than any buffer has") {
  MemoryPlan counter;
  counter.overlay([&] { counter.array<float>(SIZE_MAX / 2, 3); }, [&] { counter.array<char>(1); });
  CHECK(counter.bytes_needed() == SIZE_MAX);
}

}  // namespace
}  // namespace enc8::detail
