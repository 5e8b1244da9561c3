#pragma once

// Tokenizer's methods, for a table that has passed verify() and need not be part of a model.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "enc8/status.h"
#include "text/table.h"

namespace enc8::text {

Result<size_t> encode(const Table& table, std::string_view text, std::span<int32_t> ids);

Result<size_t> encode_pair(const Table& table, std::string_view first, std::string_view second,
                           std::span<int32_t> ids, std::span<int32_t> types);

}  // namespace enc8::text
