#include "base/sizes.h"
#include "enc8/tensor.h"

namespace enc8 {

size_t Shape::count() const {
  if (rank > kMaxRank) return SIZE_MAX;
  size_t product = 1;
  for (size_t axis = 0; axis < rank; ++axis) product = detail::saturating_multiply(product, dims[axis]);
  return product;
}

}  // namespace enc8
