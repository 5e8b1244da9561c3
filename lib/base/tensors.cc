#include "base/tensors.h"

#include "base/sizes.h"

namespace enc8 {

size_t Shape::count() const {
  if (rank > kMaxRank) return SIZE_MAX;
  size_t product = 1;
  for (size_t axis = 0; axis < rank; ++axis) product = detail::saturating_multiply(product, dims[axis]);
  return product;
}

Shape detail::unravel_index(const Shape& shape, size_t flat_index) {
  Shape index = shape;
  for (size_t axis = shape.rank; axis-- > 0; flat_index /= shape[axis])
    index.dims[axis] = flat_index % shape[axis];
  return index;
}

}  // namespace enc8
