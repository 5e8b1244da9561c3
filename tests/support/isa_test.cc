// Part of each test program that runs under emulation, to prove which kernels it ran.

#include <cstdlib>

#include "kernels/architecture.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE("The best ISA is chosen, and any other can be forced and read back") {
  const Converted model = fixture("post-relu");
  const Runner automatic(model.file.bytes(), {1, 1});
  CHECK(automatic.encoder.isa() == *std::find_if(kAllIsas.rbegin(), kAllIsas.rend(), isa_supported));
  CHECK((automatic.encoder.isa() == Isa::kScalar) == detail::kPlain);
  if (const char* expected = std::getenv("ENC8_EXPECT_ISA")) {
    CHECK(isa_name(automatic.encoder.isa()) == std::string(expected));
  }

  for (const Isa isa : kAllIsas) {
    if (isa_supported(isa)) {
      CHECK(Runner(model.file.bytes(), {1, 1}, {isa}).encoder.isa() == isa);
    } else {
      check_fails(Encoder::bytes_needed(automatic.model, {isa}).status(), Code::kUnsupported, isa_name(isa));
    }
  }
}

}  // namespace
}  // namespace enc8::testing
