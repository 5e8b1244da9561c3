#pragma once

#include <map>
#include <string_view>

#include "io/bytes.h"

namespace enc8::tools {

// Finds where an archive's entries lie in it, so that tensors can stay mapped; zip libraries give only
// streams. torch.save compresses nothing, so nothing is ever inflated, and no entry is larger than the
// archive.
class ZipArchive {
 public:
  struct Entry {
    bool plain;  // neither compressed nor encrypted
    uint64_t size;
    uint64_t header_offset;
  };

  explicit ZipArchive(ByteReader file);

  const std::map<std::string_view, Entry>& entries() const { return entries_; }

  // Throws if the entry is missing or compressed.
  Bytes contents(std::string_view name);

 private:
  void read_entry();
  void expect(std::string_view signature);

  ByteReader file_;
  std::map<std::string_view, Entry> entries_;
};

}  // namespace enc8::tools
