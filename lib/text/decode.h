#pragma once

// Tokenizer's methods, for a table that has passed verify() and need not be part of a model.

#include <cstddef>
#include <cstdint>
#include <span>

#include "enc8/status.h"
#include "enc8/tokenizer.h"
#include "text/table.h"

namespace enc8::text {

Result<size_t> decode(const Table& table, std::span<const int32_t> ids, std::span<char> text,
                      const DecodeOptions& options = {});

Result<size_t> decoded_size(const Table& table, std::span<const int32_t> ids,
                            const DecodeOptions& options = {});

}  // namespace enc8::text
