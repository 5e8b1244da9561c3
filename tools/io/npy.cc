#include "io/npy.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iomanip>
#include <limits>
#include <string_view>
#include <utility>

#include "io/bytes.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/npy_header.h"

namespace enc8::tools {
namespace {

// As Python would index it: [1, 0, 3].
std::string index_text(size_t flat_index, const std::vector<size_t>& shape) {
  std::string text = "]";
  for (size_t axis = shape.size(); axis-- > 0; flat_index /= shape[axis]) {
    text.insert(0, std::to_string(flat_index % shape[axis])).insert(0, axis > 0 ? ", " : "");
  }
  return text.insert(0, "[");
}

// Where the value that C order has at `flat_index` lies in Fortran order.
size_t fortran_position(size_t flat_index, const std::vector<size_t>& shape) {
  size_t position = 0;
  for (size_t axis = shape.size(); axis-- > 0; flat_index /= shape[axis]) {
    position = position * shape[axis] + flat_index % shape[axis];
  }
  return position;
}

}  // namespace

NpyArray NpyArray::read(const std::filesystem::path& path) {
  auto file = std::make_shared<const MappedFile>(path);
  NpyArray array = parse(file->bytes(), path.string());
  array.file_ = std::move(file);
  return array;
}

NpyArray NpyArray::parse(std::span<const std::byte> bytes, const std::string& name) {
  NpyArray array;
  array.name_ = quote(name);
  ByteReader file(bytes, array.name_);
  NpyHeader header = NpyHeader::read(file);
  array.set_type(header.descr);
  array.fortran_order_ = header.fortran_order;
  array.shape_ = std::move(header.shape);

  // A zero must not hide the others' overflow, since callers multiply any of them.
  size_t size = array.item_size_;
  for (const size_t dimension : array.shape_) {
    if (__builtin_mul_overflow(size, std::max(dimension, size_t{1}), &size)) {
      throw Error(array.name_, " claims a shape that is too large for this machine");
    }
  }
  array.data_ = file.take(std::ranges::count(array.shape_, size_t{0}) > 0 ? 0 : size);
  return array;
}

NpyArray NpyArray::view(std::span<const std::byte> values, const std::string& type, std::vector<size_t> shape,
                        const std::string& name) {
  NpyArray array;
  array.name_ = quote(name);
  array.set_type(type);
  array.shape_ = std::move(shape);
  array.data_ = values;
  return array;
}

void NpyArray::set_type(const std::string& descr) {
  std::string_view type = descr;
  big_endian_ = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  if (type.starts_with('O')) {
    throw Error(name_, " is an object array, as lists of unequal lengths give; save an array of numbers");
  }

  static constexpr std::string_view kTypes[] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                                "u2", "u4", "u8", "f2", "f4", "f8"};
  if (std::ranges::count(kTypes, type) == 0) {
    throw Error(name_, " has the type ", quote(descr), "; enc8 reads bool, integers, and float16, 32 and 64");
  }
  kind_ = type[0] == 'b' ? Kind::kBool : type[0] == 'f' ? Kind::kFloat : Kind::kInteger;
  is_signed_ = type[0] == 'i';
  item_size_ = static_cast<size_t>(type[1] - '0');
}

// A double is exact for every float, and for every integer that a caller accepts.
double NpyArray::value_at(size_t index) const {
  const size_t position = fortran_order_ ? fortran_position(index, shape_) : index;
  const uint64_t bits = load_unsigned(data_.subspan(position * item_size_, item_size_), big_endian_);
  if (kind_ == Kind::kBool) return bits != 0 ? 1 : 0;
  if (is_signed_) return static_cast<double>(sign_extend(bits, item_size_));
  if (kind_ == Kind::kInteger) return static_cast<double>(bits);
  if (item_size_ == sizeof(double)) return std::bit_cast<double>(bits);
  if (item_size_ == sizeof(float)) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return half_to_float(static_cast<uint16_t>(bits));
}

void NpyArray::refuse_value(size_t index, const char* cause) const {
  throw Error(name_, " has ", std::setprecision(std::numeric_limits<double>::max_digits10), value_at(index),
              " at ", index_text(index, shape_), ", ", cause);
}

// In C order, a slice is runs of values at even distances. `convert` takes a run's first index, and fills it.
template <class T, class Convert>
std::vector<T> NpyArray::gather(const std::optional<Slice>& slice, Convert convert) const {
  if (count() == 0) return {};
  size_t runs = 1, first = 0, length = count();
  if (slice) {
    for (size_t axis = 0; axis < slice->axis; ++axis) runs *= shape_[axis];
    const size_t step = count() / runs / shape_[slice->axis];
    first = slice->first * step;
    length = slice->count * step;
  }

  constexpr size_t kRunsInMemory = 16;  // each may bring in megabytes around it
  std::vector<T> result(runs * length);
  for (size_t run = 0; run < runs; ++run) {
    convert(first + run * (count() / runs), std::span(result).subspan(run * length, length));
    if (file_ && (run % kRunsInMemory == kRunsInMemory - 1 || run == runs - 1)) file_->release(data_);
  }
  return result;
}

template <class T>
std::span<const T> NpyArray::in_place(Kind kind, const std::optional<Slice>& slice) const {
  if (file_ || kind_ != kind || item_size_ != sizeof(T) || big_endian_ || fortran_order_ || count() == 0 ||
      reinterpret_cast<uintptr_t>(data_.data()) % alignof(T) != 0 || (slice && slice->axis != 0)) {
    return {};
  }
  const std::span all(reinterpret_cast<const T*>(data_.data()), count());
  const size_t step = slice ? count() / shape_[0] : 0;
  return slice ? all.subspan(slice->first * step, slice->count * step) : all;
}

std::span<const float> NpyArray::floats_in_place(const std::optional<Slice>& slice) const {
  return in_place<float>(Kind::kFloat, slice);
}

std::span<const uint8_t> NpyArray::flags_in_place(const std::optional<Slice>& slice) const {
  return in_place<uint8_t>(Kind::kBool, slice);
}

bool NpyArray::is_zeros_and_ones() const {
  bool any_one = false;
  for (size_t i = 0; i < count(); ++i) {
    const double value = value_at(i);
    if (value != 0 && value != 1) return false;
    any_one |= value == 1;
  }
  return any_one;
}

std::vector<float> NpyArray::floats(const std::optional<Slice>& slice) const {
  if (kind_ == Kind::kFloat && item_size_ == sizeof(float) && !big_endian_ && !fortran_order_) {
    return gather<float>(slice, [&](size_t index, std::span<float> run) {
      std::ranges::copy(data_.subspan(index * sizeof(float), run.size_bytes()),
                        std::as_writable_bytes(run).begin());
    });
  }
  return gather<float>(slice, [&](size_t index, std::span<float> run) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    for (size_t i = 0; i < run.size(); ++i) {
      const double value = value_at(index + i);
      if (std::isfinite(value) && value > kLargest) refuse_value(index + i, "which is too large for float32");
      run[i] = static_cast<float>(std::isfinite(value) ? std::max(value, -kLargest) : value);
    }
  });
}

std::vector<int32_t> NpyArray::integers(const std::optional<Slice>& slice) const {
  if (kind_ != Kind::kInteger) {
    throw Error(name_, " holds ", kind_ == Kind::kBool ? "bools" : "floats", " where integers are needed");
  }
  return gather<int32_t>(slice, [&](size_t index, std::span<int32_t> run) {
    for (size_t i = 0; i < run.size(); ++i) {
      const double value = value_at(index + i);
      if (value < INT32_MIN || value > INT32_MAX)
        refuse_value(index + i, "which is outside the range of int32");
      run[i] = static_cast<int32_t>(value);
    }
  });
}

std::vector<uint8_t> NpyArray::flags(const std::optional<Slice>& slice) const {
  return gather<uint8_t>(slice, [&](size_t index, std::span<uint8_t> run) {
    for (size_t i = 0; i < run.size(); ++i) {
      const double value = value_at(index + i);
      if (value != 0 && value != 1) refuse_value(index + i, "where only 0 or 1 is allowed");
      run[i] = value == 1 ? 1 : 0;
    }
  });
}

std::string shape_text(std::span<const size_t> shape) {
  std::string text = "(";
  for (const size_t size : shape) text.append(text.size() > 1 ? ", " : "").append(std::to_string(size));
  return text + ')';
}

void write_npy_header(OutputFile& file, std::span<const size_t> shape) {
  file.write(NpyHeader{.descr = "<f4", .shape = {shape.begin(), shape.end()}}.encode());
}

}  // namespace enc8::tools
