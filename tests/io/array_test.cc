#include <limits>
#include <numeric>

#include "io/limits.h"
#include "io/npy.h"
#include "io/scratch.h"
#include "support/data.h"

namespace enc8::tools {
namespace {

using testing::contents_of;
using Shape = std::vector<size_t>;

const std::filesystem::path kArrays = data_path("arrays");

NpyArray fixture(const std::string& name) { return NpyArray::read(kArrays / (name + ".npy")); }

std::vector<float> parse_floats(std::string_view file) {
  return NpyArray::parse(std::as_bytes(std::span(file)), "array").floats();
}

std::string with_header(const std::string& header) {
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header;
}

std::string with_shape(const std::string& shape) {
  return with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + ")}");
}

template <class T>
std::vector<T> counting_from(int first) {
  std::vector<T> values(24);
  std::iota(values.begin(), values.end(), static_cast<T>(first));
  return values;
}

TEST_CASE("Arrays of every type, byte order and layout come out in C order") {
  const std::string type = GENERATE("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8");
  const std::string name = type + GENERATE("", "_big_fortran");
  CAPTURE(name);
  const NpyArray array = fixture(name);
  const int first = type[0] == 'u' ? 0 : -12;
  CHECK(array.shape() == Shape{2, 3, 4});
  CHECK(array.floats() == counting_from<float>(first));
  if (type[0] == 'f') {
    CHECK(array.kind() == NpyArray::Kind::kFloat);
    CHECK_REFUSED(array.integers(), "floats where integers are needed");
  } else {
    CHECK(array.kind() == NpyArray::Kind::kInteger);
    CHECK(array.integers() == counting_from<int32_t>(first));
  }
}

TEST_CASE("Later versions, scalars and empty arrays are read") {
  CHECK(fixture("version2").floats() == counting_from<float>(-12));
  CHECK(fixture("version3").floats() == counting_from<float>(-12));
  CHECK(fixture("scalar").shape().empty());
  CHECK(fixture("scalar").floats() == std::vector{2.5F});
  CHECK(fixture("empty").shape() == Shape{0, 3});
  CHECK(fixture("empty").floats().empty());
  const std::string other_writer =
      with_header(R"({"shape":(1L,),"fortran_order":False,"descr":"u1"})") + "\7";
  CHECK(parse_floats(other_writer) == std::vector{7.0F});
}

TEST_CASE("Flags are exactly 0 or 1") {
  CHECK(fixture("bool").kind() == NpyArray::Kind::kBool);
  CHECK(fixture("bool").flags() == std::vector<uint8_t>{1, 0, 1});
  CHECK(fixture("float_flags").flags() == std::vector<uint8_t>{1, 0, 1});
  CHECK_REFUSED(fixture("u2_big_fortran").flags(), "has 2 at [0, 0, 2]");
  CHECK_REFUSED(fixture("scalar").flags(), "has 2.5 at []");
}

TEST_CASE("A value that does not fit is refused, unless it is a mask's") {
  using Limits = std::numeric_limits<float>;
  CHECK(fixture("mask").floats() == std::vector{Limits::lowest(), -Limits::infinity(), -1e9F, 0.0F});
  CHECK_REFUSED(fixture("too_large").floats(), "at [1, 0], which is too large for float32");
  CHECK_REFUSED(fixture("wide_integers").integers(), "has 2147483648 at [2]");
}

TEST_CASE("Other contents are named") {
  CHECK_REFUSED(NpyArray::read(kArrays / "archive.npz"), "archive.npz\" is an .npz");
  CHECK_REFUSED(fixture("objects"), "object array");
  CHECK_REFUSED(fixture("structured"), "structured array");
  CHECK_REFUSED(fixture("complex"), "<c8");
  CHECK_REFUSED(fixture("strings"), "<U4");
  CHECK_REFUSED(parse_floats("1,2,3"), "not an .npy file");
  CHECK_REFUSED(parse_floats("\x93NUMPY\x04\x01"), "version 4.1");
}

TEST_CASE("A damaged array is refused") {
  const std::string file = contents_of(kArrays / "f4.npy");
  for (size_t size = 0; size < file.size(); ++size)
    CHECK_THROWS_AS(parse_floats(file.substr(0, size)), Error);
  CHECK_REFUSED(parse_floats(with_header("{'descr': '<f4'}")), "\"fortran_order\" is missing");
  CHECK_REFUSED(parse_floats(with_shape("-1,")), "not a size");
  CHECK_REFUSED(parse_floats(with_shape("1000000000,")), "cut short");
  CHECK_REFUSED(parse_floats(with_shape("0, 2147483648, 2147483648")), "too large");
  CHECK_REFUSED(parse_floats(with_shape(testing::repeat("1,", kMaxRank + 1))), "dimensions");
}

TEST_CASE("A slice has the values that the whole array has there") {
  const NpyArray array = fixture(GENERATE("f4", "f2_big_fortran"));
  const std::vector<float> whole = array.floats();
  size_t step = whole.size();
  for (size_t axis = 0; axis < array.shape().size(); ++axis) {
    const size_t size = array.shape()[axis];
    step /= size;
    std::vector<float> expected;
    for (size_t i = 0; i < whole.size(); ++i) {
      if (i / step % size >= 1) expected.push_back(whole[i]);
    }
    CHECK(array.floats(Slice{axis, 1, size - 1}) == expected);
  }
}

TEST_CASE("Written arrays have the bytes that NumPy gives them") {
  const std::string name = GENERATE("f4", "vector", "scalar", "empty");
  const NpyArray array = fixture(name);
  const std::vector<float> values = array.floats();
  const testing::Scratch folder;
  OutputFile file(folder / "out.npy", {});
  write_npy_header(file, array.shape());
  file.write(std::as_bytes(std::span(values)));
  file.commit();
  CHECK(contents_of(folder / "out.npy") == contents_of(kArrays / (name + ".npy")));
}

}  // namespace
}  // namespace enc8::tools
