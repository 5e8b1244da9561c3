#include "checkpoint/element_type.h"

#include <bit>
#include <cstdint>

#include "io/bytes.h"

namespace enc8::tools {
namespace {

float from_double(double value) { return static_cast<float>(value); }
float from_float(float value) { return value; }
float from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

template <class Stored, float (*convert)(Stored)>
void decode(const std::byte* values, size_t stride, size_t count, float* out) {
  if (stride == 1) {  // on its own, so that it is vectorized
    for (size_t i = 0; i < count; ++i) out[i] = convert(load<Stored>(values + i * sizeof(Stored)));
  } else {
    for (size_t i = 0; i < count; ++i) out[i] = convert(load<Stored>(values + i * stride * sizeof(Stored)));
  }
}

constexpr bool kQuantized = true;

constexpr ElementType kTypes[] = {
    {"float64", "F64", "DoubleStorage", 64, !kQuantized, decode<double, from_double>},
    {"float32", "F32", "FloatStorage", 32, !kQuantized, decode<float, from_float>},
    {"float16", "F16", "HalfStorage", 16, !kQuantized, decode<uint16_t, half_to_float>},
    {"bfloat16", "BF16", "BFloat16Storage", 16, !kQuantized, decode<uint16_t, from_bfloat16>},
    {"bool", "BOOL", "BoolStorage", 8},
    {"int64", "I64", "LongStorage", 64},
    {"int32", "I32", "IntStorage", 32},
    {"int16", "I16", "ShortStorage", 16},
    {"uint64", "U64", "", 64},
    {"uint32", "U32", "", 32},
    {"uint16", "U16", "", 16},
    {"complex128", "", "ComplexDoubleStorage", 128},
    {"complex64", "C64", "ComplexFloatStorage", 64},
    {"untyped bytes", "", "UntypedStorage", 8},
    {"int8", "I8", "CharStorage", 8, kQuantized},
    {"uint8", "U8", "ByteStorage", 8, kQuantized},
    {"float8_e4m3fn", "F8_E4M3", "", 8, kQuantized},
    {"float8_e5m2", "F8_E5M2", "", 8, kQuantized},
    {"qint32", "", "QInt32Storage", 32, kQuantized},
    {"qint8", "", "QInt8Storage", 8, kQuantized},
    {"quint8", "", "QUInt8Storage", 8, kQuantized},
    {"quint4x2", "", "QUInt4x2Storage", 4, kQuantized},
    {"quint2x4", "", "QUInt2x4Storage", 2, kQuantized},
};

const ElementType& find(std::string_view ElementType::*column, std::string_view name) {
  for (const ElementType& type : kTypes) {
    if (!name.empty() && type.*column == name) return type;
  }
  return ElementType::unknown();
}

}  // namespace

const ElementType& ElementType::from_safetensors(std::string_view dtype) {
  return find(&ElementType::safetensors_name, dtype);
}

const ElementType& ElementType::from_torch_storage(std::string_view storage_class) {
  return find(&ElementType::storage_class, storage_class);
}

const ElementType& ElementType::from_torch_dtype(std::string_view dtype) {
  return find(&ElementType::name, dtype);
}

const ElementType& ElementType::unknown() {
  static constexpr ElementType kUnknown{"values of an unknown type", "", "", 2};
  return kUnknown;
}

}  // namespace enc8::tools
