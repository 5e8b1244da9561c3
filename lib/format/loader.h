#pragma once

// Each part of a model has one function that takes its tensors from a Loader. That one walk serves three
// ends:
//
//   - Model::open *verifies*. Every size and value is checked, so that `prepare` and `run` need check
//   nothing.
//   - A size query *counts* what the tensors would take of an arena.
//   - `prepare` *loads*: each tensor is borrowed from the file, or copied or packed into the arena.
//
// Only when it loads may the pointers that a Loader returns be followed. It keeps the first fault, and after
// one it returns harmless sizes and nothing else. So a walk reads as straight-line code, in which each step
// may rely on those before it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/memory_plan.h"
#include "enc8/encoder.h"
#include "format/checksum.h"
#include "format/file.h"
#include "kernels/kernel_set.h"

namespace enc8::detail {

class Loader {
 public:
  // Verifies. `memory` only counts.
  Loader(size_t file_bytes, Checksum& checksum, MemoryPlan& memory);

  // Counts or loads a verified file, as `memory` does.
  Loader(const KernelSet& kernels, const Options& options, MemoryPlan& memory);

  const Status& status() const { return status_; }
  const KernelSet& kernels() const { return kernels_; }
  MemoryPlan& memory() const { return memory_; }

  // Whether all the matrices that were borrowed are aligned as the kernels need.
  bool aligned() const { return aligned_; }

  // Later faults name this layer, or none.
  void set_layer(std::optional<size_t> index) { layer_ = index; }

  // In each call, `name` is what a fault calls the tensor or setting.
  void require(bool condition, const char* name, const char* fault);

  // A number from 1 to `limit`.
  size_t size(size_t value, size_t limit, const char* name);

  // A float above 0 that is neither subnormal nor infinite.
  float positive(float value, const char* name);

  // One of the schema's enumerations, as the library's own with the same values.
  template <class To, class From>
  To choice(From value, const char* name) {
    require(value <= From::MAX, name, "is unknown");
    return status_ ? static_cast<To>(value) : To{};
  }

  // `rows` x `columns` values: any bytes; finite floats; positive floats.
  const int8_t* bytes(const Vector<int8_t>* field, size_t rows, size_t columns, const char* name);
  const float* floats(const Vector<float>* field, size_t rows, size_t columns, const char* name);
  const float* scales(const Vector<float>* field, size_t count, const char* name);

  // The weights, scales and biases of a linear layer, for the dense kernel. Its rows are `rectified` if they
  // come straight from a ReLU.
  PackedMatrix matrix(const schema::Linear& linear, size_t outputs, size_t inputs, bool rectified,
                      const char* name);

  // The same for the sparse kernel. It has no weights if the options or the file leave them out.
  SparseMatrix sparse_matrix(const schema::Linear& linear, size_t outputs, size_t inputs, const char* name);

 private:
  bool verifying() const { return checksum_ != nullptr; }

  // The field's values, or none after a fault. Their bytes are counted against the file's size, so that a
  // file whose tables share one vector cannot cost more than its size.
  template <class T>
  std::span<const T> claim(const Vector<T>* field, size_t rows, size_t columns, const char* name) {
    const std::span<const T> values = view(field);
    require(values.size() == saturating_multiply(rows, columns), name,
            "has a vector that does not fit its shape");
    require(values.size_bytes() <= unclaimed_bytes_, name, "shares its bytes with another tensor");
    if (!status_) return {};
    unclaimed_bytes_ -= values.size_bytes();
    return values;
  }

  template <class T>
  const T* borrow_or_copy(std::span<const T> values) {
    return options_.in_place ? values.data() : memory_.copy(values);
  }

  // The same for weights, which kernels read with aligned loads.
  template <class T>
  const T* borrow_or_copy_aligned(std::span<const T> values) {
    if (options_.in_place && reinterpret_cast<uintptr_t>(values.data()) % Model::kInPlaceAlignment != 0) {
      aligned_ = false;
    }
    return borrow_or_copy(values);
  }

  void verify_floats(std::span<const float> values, const char* name);
  void verify_scales(std::span<const float> values, const char* name);
  void verify_panels(const PackedMatrix& matrix, const std::byte* corrections, bool rectified,
                     const char* name);

  PackedMatrix matrix_from_panels(const schema::Linear& linear, size_t outputs, size_t inputs, bool rectified,
                                  const char* name);
  PackedMatrix matrix_from_rows(const schema::Linear& linear, size_t outputs, size_t inputs,
                                const char* name);
  SparseMatrix sparse_matrix_from_rows(const schema::Linear& linear, size_t outputs, size_t inputs);

  const KernelSet& kernels_;
  Options options_;
  MemoryPlan& memory_;
  Checksum* checksum_ = nullptr;
  size_t unclaimed_bytes_ = SIZE_MAX;
  std::optional<size_t> layer_;
  bool aligned_ = true;
  Status status_;
};

}  // namespace enc8::detail
