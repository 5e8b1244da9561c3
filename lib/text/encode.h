#pragma once

// Tokenizer's methods, for a table that has passed verify() and need not be part of a model.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "enc8/status.h"
#include "enc8/tokenizer.h"
#include "text/table.h"

namespace enc8::text {

Result<size_t> encode(const Table& table, std::string_view text, std::span<int32_t> ids,
                      const TextOptions& options = {});

Result<size_t> encode_pair(const Table& table, std::string_view first, std::string_view second,
                           std::span<int32_t> ids, std::span<int32_t> types, const TextOptions& options = {});

}  // namespace enc8::text
