#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/mapped_file.h"
#include "io/output_file.h"

namespace enc8::tools {

inline constexpr FileKind kNpyFile = {"an .npy file", 0, "\x93NUMPY"};

// Indices `first` to `first + count` on one axis of an array, and all of its other axes.
struct Slice {
  size_t axis = 0;
  size_t first = 0;
  size_t count = 0;
};

// An array as numpy.save writes it. Values come out in C order, whatever the file's order.
class NpyArray {
 public:
  enum class Kind { kBool, kInteger, kFloat };

  static NpyArray read(const std::filesystem::path& path);
  // `bytes` must outlive the array. Messages call it `name`.
  static NpyArray parse(std::span<const std::byte> bytes, const std::string& name);
  // Values in C order, which must outlive the array. `type` is as NumPy's dtype.str.
  static NpyArray view(std::span<const std::byte> values, const std::string& type, std::vector<size_t> shape,
                       const std::string& name);

  const std::string& name() const { return name_; }  // in quotes
  const std::vector<size_t>& shape() const { return shape_; }
  Kind kind() const { return kind_; }

  // Whether every value is 0 or 1, and at least one is 1.
  bool is_zeros_and_ones() const;

  // What floats() or flags() would give, without a copy, if this is a view that holds just that. Otherwise
  // these are empty.
  std::span<const float> floats_in_place(const std::optional<Slice>& slice) const;
  std::span<const uint8_t> flags_in_place(const std::optional<Slice>& slice) const;

  // These read a slice that lies within the array, or all of it. The file's pages do not stay in memory.

  // Any kind. A float64 below the range of float becomes the lowest float, as in a mask; a finite one above
  // the range is an error. Infinities and NaN pass through.
  std::vector<float> floats(const std::optional<Slice>& slice = {}) const;
  // Integer arrays only. A value outside int32 is an error.
  std::vector<int32_t> integers(const std::optional<Slice>& slice = {}) const;
  // Any kind. A value other than 0 or 1 is an error.
  std::vector<uint8_t> flags(const std::optional<Slice>& slice = {}) const;

 private:
  NpyArray() = default;

  void set_type(const std::string& descr);
  size_t count() const { return data_.size() / item_size_; }
  template <class T>
  std::span<const T> in_place(Kind kind, const std::optional<Slice>& slice) const;
  template <class T, class Convert>
  std::vector<T> gather(const std::optional<Slice>& slice, Convert convert) const;
  double value_at(size_t index) const;
  [[noreturn]] void refuse_value(size_t index, const char* cause) const;

  std::shared_ptr<const MappedFile> file_;
  std::string name_;
  std::span<const std::byte> data_;
  std::vector<size_t> shape_;
  Kind kind_ = Kind::kFloat;
  size_t item_size_ = 0;
  bool is_signed_ = false;
  bool big_endian_ = false;
  bool fortran_order_ = false;
};

// For a message: (2, 3).
std::string shape_text(std::span<const size_t> shape);

// Starts a float32 array in C order. The caller writes the values after it.
void write_npy_header(OutputFile& file, std::span<const size_t> shape);

}  // namespace enc8::tools
