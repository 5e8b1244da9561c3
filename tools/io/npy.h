#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/mapped_file.h"
#include "io/output_file.h"

namespace enc8::tools {

// An array as numpy.save writes it. Values come out in C order, whatever the file's order.
class NpyArray {
 public:
  enum class Kind { kBool, kInteger, kFloat };

  static NpyArray read(const std::filesystem::path& path);
  // `bytes` must outlive the array. Messages call it `name`.
  static NpyArray parse(std::span<const std::byte> bytes, const std::string& name);

  const std::vector<size_t>& shape() const { return shape_; }
  Kind kind() const { return kind_; }

  // Any kind. A float64 below the range of float becomes the lowest float, as in a mask; a finite one above
  // the range is an error. Infinities and NaN pass through.
  std::vector<float> floats() const;
  // Integer arrays only. A value outside int32 is an error.
  std::vector<int32_t> integers() const;
  // Any kind. A value other than 0 or 1 is an error.
  std::vector<uint8_t> flags() const;

 private:
  NpyArray() = default;

  void set_type(const std::string& descr);
  size_t count() const { return data_.size() / item_size_; }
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

// Starts a float32 array in C order. The caller writes the values after it.
void write_npy_header(OutputFile& file, std::span<const size_t> shape);

}  // namespace enc8::tools
