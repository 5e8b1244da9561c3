#include <algorithm>

#include "checkpoint/fixtures.h"
#include "io/json.h"

namespace enc8::tools {
namespace {

using namespace testing;

std::vector<float> read_in_chunks(const StoredTensor& tensor, size_t chunk) {
  std::vector<float> values(tensor.size());
  for (size_t first = 0; first < values.size(); first += chunk) {
    tensor.read(first, std::span(values).subspan(first, std::min(chunk, values.size() - first)));
  }
  return values;
}

std::vector<float> read_all(const Checkpoint& checkpoint, const std::string& name) {
  return read_in_chunks(checkpoint.tensors.at(name), SIZE_MAX);
}

void check_tensors(const Checkpoint& checkpoint, const std::string& expected_file) {
  const nlohmann::json expected = read_json(kCheckpoints / expected_file);
  CHECK(checkpoint.tensors.size() == expected.size());
  for (const auto& item : expected.items()) {
    CAPTURE(item.key());
    const StoredTensor& tensor = checkpoint.tensors.at(item.key());
    CHECK(tensor.shape() == item.value()["shape"].get<std::vector<size_t>>());
    for (const size_t chunk : {1, 7, 1000}) {
      CHECK(read_in_chunks(tensor, chunk) == item.value()["values"].get<std::vector<float>>());
    }
  }
}

TEST_CASE("Every float type is read from every container") {
  const std::string name =
      GENERATE("types.safetensors", "types_zip.pt", "types_legacy.pt", "zip64.pt", "sharded_safetensors",
               "sharded_bin", "sharded_bin/pytorch_model.bin.index.json");
  CAPTURE(name);
  const Checkpoint checkpoint = open_fixture(name);
  check_tensors(checkpoint, "types.json");
  CHECK(checkpoint.arguments.dump() == "{}");
}

TEST_CASE("A tied tensor that safetensors stored once has both of its names") {
  const std::string file = safetensors_file(R"({"__metadata__": {"format": "pt", "dropped": "kept"},
      "kept": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}})",
                                            8);
  const Checkpoint checkpoint = parse_checkpoint(file);
  CHECK(checkpoint.tensors.size() == 2);
  CHECK(read_all(checkpoint, "dropped") == std::vector{0.0f, 0.0f});
}

TEST_CASE("Views of shared storage, parameters and subclasses are read") {
  check_tensors(open_fixture(GENERATE("views_zip.pt", "views_legacy.pt")), "views.json");
}

TEST_CASE("A training checkpoint gives its model and args, and the rest is passed over") {
  const std::string name =
      GENERATE("training_zip.pt", "training_legacy.pt", "training_protocol4.pt", "training_protocol5.pt");
  CAPTURE(name);
  const Checkpoint checkpoint = open_fixture(name);
  check_tensors(checkpoint, "training.json");
  CHECK(checkpoint.arguments.dump() ==
        R"({"backbone":"résnet","lr":0.0001,"nheads":8,"pre_norm":false,"seed":-1099511627776})");
}

TEST_CASE("A tensor that is no weight fails only when it is read") {
  const Checkpoint checkpoint =
      open_fixture(GENERATE("unreadable.safetensors", "unreadable_zip.pt", "unreadable_legacy.pt"));
  CHECK(checkpoint.tensors.at("position_ids").shape() == std::vector<size_t>{1, 4});
  CHECK_REFUSED(read_all(checkpoint, "position_ids"), "\"position_ids\" holds int64");
  CHECK_REFUSED(read_all(checkpoint, "int8"), "\"int8\" is already quantized");
  CHECK_REFUSED(read_in_chunks(checkpoint.tensors.at("nan"), 2), "\"nan\" has a NaN value at index 2");
  CHECK_REFUSED(read_all(checkpoint, "inf"), "infinite value at index 1");
  CHECK_REFUSED(read_all(checkpoint, "huge"), "infinite value at index 0");
}

TEST_CASE("Tensors whose storage does not hold their values are not read") {
  const Checkpoint checkpoint = open_fixture("exotic.pt");
  CHECK_REFUSED(read_all(checkpoint, "qint8"), "already quantized, as qint8");
  CHECK_REFUSED(read_all(checkpoint, "float8"), "already quantized, as float8_e4m3fn");
  CHECK_REFUSED(read_all(checkpoint, "negated"), "unknown type");
}

TEST_CASE("A tensor outlives its checkpoint, and is not read past its end") {
  const StoredTensor tensor = open_fixture("types.safetensors").tensors.at("scalar");
  CHECK(read_in_chunks(tensor, 1) == std::vector{2.5F});
  float value = 0;
  CHECK_REFUSED(tensor.read(1, {&value, 1}), "has only 1 values");
  CHECK_REFUSED(tensor.read(SIZE_MAX, {&value, 1}), "has only 1 values");
}

TEST_CASE("A large tensor is read whole, and again after its pages are released") {
  std::vector<float> values(1'000'001);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  const std::string header = R"({"w":{"dtype":"F32","shape":[1000001],"data_offsets":[0,4000004]}})";
  const std::string file = safetensors_file(header, 0).append(as_text(std::as_bytes(std::span(values))));
  const Checkpoint checkpoint = Checkpoint::open(Scratch().write("large", file));
  CHECK((read_all(checkpoint, "w") == values));
  CHECK((read_in_chunks(checkpoint.tensors.at("w"), 300'000) == values));
}

TEST_CASE("A file that is cut short anywhere is refused") {
  const std::string file =
      contents_of(kCheckpoints / GENERATE("types.safetensors", "types_zip.pt", "types_legacy.pt"));
  for (size_t size = 0; size < file.size(); ++size)
    CHECK_THROWS_AS(parse_checkpoint(file.substr(0, size)), Error);
}

TEST_CASE("A safetensors header must describe the data exactly") {
  const auto parse = [](const std::string& shape, const std::string& offsets, size_t size) {
    return parse_checkpoint(safetensors_file(R"({"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},)"
                                             R"("b":{"dtype":"F32","shape":)" +
                                                 shape + R"(,"data_offsets":)" + offsets + "}}",
                                             size));
  };
  CHECK(parse("[2]", "[4,12]", 12).tensors.size() == 2);
  CHECK_REFUSED(parse("[2]", "[0,8]", 8), "overlaps");
  CHECK_REFUSED(parse("[2]", "[8,16]", 16), "gap");
  CHECK_REFUSED(parse("[2]", "[4,12]", 13), "after its last tensor");
  CHECK_REFUSED(parse("[3]", "[4,12]", 12), "reaches past");
  CHECK_REFUSED(parse("[1]", "[4,12]", 12), "more bytes than its shape");
  CHECK_REFUSED(parse("[-2]", "[4,12]", 12), "\"b\" lacks a valid");
  CHECK_REFUSED(parse("[2]", "[4]", 12), "\"b\" lacks a valid");
  CHECK_REFUSED(parse("[2]", "[4,4294967308]", 12), "cut short");
  CHECK_REFUSED(parse("[4294967298]", "[4,12]", 12), "far more values");
  CHECK_REFUSED(parse("[4294967296,4294967296,0]", "[4,4]", 4), "far more values");
}

}  // namespace
}  // namespace enc8::tools
