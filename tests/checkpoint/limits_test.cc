#include "io/limits.h"

#include "checkpoint/element_type.h"
#include "checkpoint/fixtures.h"

namespace enc8::tools {
namespace {

using namespace std::string_literals;
using namespace testing;

// The older torch format around a pickle's opcodes, with no storages.
Checkpoint parse_pickle(const std::string& opcodes) {
  const std::string preamble = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\x03.}.";
  return parse_checkpoint(preamble + opcodes + ".].");
}

// A float32 view of 12 values.
StoredTensor view(const std::vector<uint64_t>& shape, const std::vector<uint64_t>& strides, uint64_t offset,
                  const std::string& name = "view") {
  static constexpr std::array<std::byte, 12 * sizeof(float)> kStorage{};
  return {std::make_shared<const Source>(kStorage, "file"),
          name,
          {&ElementType::from_safetensors("F32"), kStorage, shape, strides, offset}};
}

TEST_CASE("A small file cannot claim much") {
  CHECK_REFUSED(open_fixture("expanded_zip.pt"), "\"weight\" claims far more values");
  CHECK_REFUSED(open_fixture("expanded_legacy.pt"), "\"weight\" claims far more values");
  CHECK_REFUSED(open_fixture("repeated.pt"), "claims far more values than it stores");
  CHECK_REFUSED(open_fixture("doubling_tensors.pt"), "limit of 50000 tensors");
  CHECK_REFUSED(open_fixture("doubling_numbers.pt"), "unfolds to more than the limit");
  CHECK_REFUSED(open_fixture("bomb.pt"), "compressed");
}

TEST_CASE("A view stays inside its storage, whatever overflows") {
  constexpr uint64_t kWraps32 = uint64_t{1} << 32;
  constexpr uint64_t kWraps64 = uint64_t{1} << 63;
  CHECK(view({3, 1, 2}, {4, kWraps64, 2}, 1).size() == 6);
  CHECK_REFUSED(view({3, 2}, {4, 2}, 2), "reaches past");
  CHECK_REFUSED(view({}, {}, 12), "reaches past");
  CHECK_REFUSED(view({2}, {1}, kWraps32), "reaches past");
  CHECK_REFUSED(view({2}, {kWraps32}, 0), "reaches past");
  CHECK_REFUSED(view({3}, {kWraps64}, 0), "overflow");
  CHECK_REFUSED(view({2}, {kWraps64}, kWraps64), "overflow");
  CHECK_REFUSED(view({2}, {1, 1}, 0), "do not fit its shape");
  CHECK_REFUSED(view(std::vector<uint64_t>(kMaxRank + 1, 1), {}, 0), "dimensions");
  CHECK_REFUSED(view({}, {}, 0, std::string(kMaxNameBytes + 1, 'x')), "name longer");
}

TEST_CASE("A pickle past the limits is refused") {
  CHECK_REFUSED(parse_pickle("N" + repeat("\x85", kMaxNesting)), "no dictionary of tensors");
  CHECK_REFUSED(parse_pickle("N" + repeat("\x85", 200'000)), "nested deeper");
  CHECK_REFUSED(parse_pickle(repeat("(", kMaxPickleSteps)), "steps");
  CHECK_REFUSED(parse_pickle("Nr\xff\xff\xff\x7f"), "out of order");
  CHECK_REFUSED(parse_pickle("\x8d\1\0\0\0\1\0\0\0x"s), "cut short");
  CHECK_REFUSED(parse_pickle("}U\4args}(" + repeat("NN", kMaxArguments + 1) + "us"), "limit of 10000 args");
}

TEST_CASE("A damaged pickle is refused") {
  for (const char* opcodes : {"", "R", "t", "N(\x85", "h\1", "NNa", "}(Nu", "cmodule", "?"}) {
    CHECK_REFUSED(parse_pickle(opcodes), "damaged pickle");
  }
  CHECK_REFUSED(parse_pickle("ctorch._utils\n_rebuild_tensor\n(NNNNtR"), "no valid storage");
}

TEST_CASE("Too many tensors, shards or zip entries are refused") {
  const auto numbered = [](size_t count) {
    std::string members;
    for (size_t i = 0; i < count; ++i) {
      const std::string name = '"' + std::to_string(i) + '"';
      members.append(i > 0 ? "," : "").append(name).append(":").append(name);
    }
    return '{' + members + '}';
  };
  CHECK_REFUSED(parse_checkpoint(safetensors_file(numbered(kMaxTensors + 1), 0)), "limit of 50000 tensors");
  const std::string index = "{\"weight_map\":" + numbered(kMaxShards + 1) + '}';
  CHECK_REFUSED(Checkpoint::open(Scratch().write("index", index)), "limit of 1000 shards");

  std::string archive = contents_of(kCheckpoints / "zip64.pt");
  archive[archive.rfind("PK\6\6") + 36] = 1;  // adds 2^32 to the count
  CHECK_REFUSED(parse_checkpoint(archive), "limit of 100000 entries");
}

}  // namespace
}  // namespace enc8::tools
