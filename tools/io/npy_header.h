#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "io/bytes.h"

namespace enc8::tools {

// What precedes the values in an .npy file. numpy.lib.format has the specification.
struct NpyHeader {
  // Leaves `file` at the first value.
  static NpyHeader read(ByteReader& file);
  std::string encode() const;

  std::string descr;  // byte order, kind and size, such as <f4
  bool fortran_order = false;
  std::vector<size_t> shape;
};

}  // namespace enc8::tools
