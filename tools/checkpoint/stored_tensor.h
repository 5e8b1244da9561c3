#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace enc8::tools {

struct ElementType;
struct Source;

// A tensor that is still in its file. It keeps the file mapped.
class StoredTensor {
 public:
  // What a file says of a tensor. The offset and the strides count elements; no strides means row-major.
  struct Layout {
    const ElementType* type;
    std::span<const std::byte> storage;
    std::vector<uint64_t> shape;
    std::vector<uint64_t> strides;
    uint64_t offset = 0;
  };

  // Throws unless every element lies inside the storage.
  StoredTensor(std::shared_ptr<const Source> source, std::string name, const Layout& layout);

  const std::vector<size_t>& shape() const { return shape_; }
  size_t size() const { return size_; }

  // Reads `out.size()` values as floats, from the `first` on in row-major order, and releases the pages that
  // it touched. Throws, naming the tensor, if its type is not a float type or a value is not finite.
  void read(size_t first, std::span<float> out) const;

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const;
  void read_block(size_t first, std::span<float> out) const;

  std::shared_ptr<const Source> source_;
  std::string name_;
  const ElementType* type_;
  std::span<const std::byte> data_;  // from the first element on
  std::vector<size_t> shape_;
  std::vector<size_t> strides_;
  size_t size_ = 0;
  bool contiguous_ = true;
};

}  // namespace enc8::tools
