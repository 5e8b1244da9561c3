// The records are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.

#include "checkpoint/zip.h"

#include <algorithm>
#include <utility>

#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr size_t kEndSize = 22;
constexpr size_t kEnd64LocatorSize = 20;
constexpr uint16_t kZip64Field = 1;

// Returns the contents of the zip64 field among an entry's extra fields, or nothing.
Bytes zip64_field(ByteReader fields) {
  while (!fields.rest().empty()) {
    const auto id = fields.read<uint16_t>();
    const Bytes contents = fields.take(fields.read<uint16_t>());
    if (id == kZip64Field) return contents;
  }
  return {};
}

}  // namespace

ZipArchive::ZipArchive(ByteReader file) : file_(std::move(file)) {
  // Only a comment, of up to 65,535 bytes, may follow the last record.
  const std::string_view all = as_text(file_.rest());
  const size_t tail = all.size() - std::min(all.size(), kEndSize + UINT16_MAX);
  const size_t found = all.substr(tail).rfind(kEnd);
  if (found == std::string_view::npos) throw Error(file_.name(), " is cut short: it has no zip directory");
  const size_t end = tail + found;
  file_.seek(end + kEndSize);  // throws unless the record is whole

  uint64_t count = 0;
  if (end >= kEnd64LocatorSize && all.substr(end - kEnd64LocatorSize).starts_with(kEnd64Locator)) {
    file_.seek(end - kEnd64LocatorSize + 8);
    file_.seek(file_.read<uint64_t>());
    expect(kEnd64);
    file_.take(28);  // the record's size, versions and disks
    count = file_.read<uint64_t>();
    file_.take(8);  // the directory's size
    file_.seek(file_.read<uint64_t>());
  } else {
    file_.seek(end + 10);  // past the signature and disks
    count = file_.read<uint16_t>();
    file_.take(4);  // the directory's size
    file_.seek(file_.read<uint32_t>());
  }
  if (count > kMaxZipEntries)
    throw Error(file_.name(), " has more than the limit of ", kMaxZipEntries, " entries");
  for (uint64_t i = 0; i < count; ++i) read_entry();
}

void ZipArchive::read_entry() {
  expect(kDirectoryEntry);
  file_.take(4);  // versions
  const bool encrypted = (file_.read<uint16_t>() & 1) != 0;
  const bool compressed = file_.read<uint16_t>() != 0;
  file_.take(8);  // the time, and a checksum that torch.load does not verify either
  uint64_t stored_size = file_.read<uint32_t>();
  uint64_t full_size = file_.read<uint32_t>();
  const auto name_size = file_.read<uint16_t>();
  const auto extra_size = file_.read<uint16_t>();
  const auto comment_size = file_.read<uint16_t>();
  file_.take(8);  // the disk and attributes
  uint64_t header_offset = file_.read<uint32_t>();
  const std::string_view name = as_text(file_.take(name_size));
  ByteReader wide(zip64_field({file_.take(extra_size), file_.name()}), file_.name());
  file_.take(comment_size);

  for (uint64_t* field : {&full_size, &stored_size, &header_offset}) {
    if (*field == UINT32_MAX) *field = wide.read<uint64_t>();
  }
  if (!entries_.emplace(name, Entry{!encrypted && !compressed, stored_size, header_offset}).second) {
    throw Error(file_.name(), " has two entries named ", quote(name));
  }
}

Bytes ZipArchive::contents(std::string_view name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) throw Error(file_.name(), " lacks its entry ", quote(name));
  const Entry& entry = found->second;
  if (!entry.plain) {
    throw Error(file_.name(), " was repacked: its entry ", quote(name),
                " is compressed or encrypted. Load it in torch and save it again");
  }
  file_.seek(entry.header_offset);
  expect(kLocalHeader);
  file_.take(22);  // what the directory repeats
  const uint64_t name_size = file_.read<uint16_t>();
  file_.take(name_size + file_.read<uint16_t>());  // and the extra fields, where torch puts its alignment
  return file_.take(entry.size);
}

void ZipArchive::expect(std::string_view signature) {
  if (as_text(file_.take(signature.size())) != signature)
    throw Error(file_.name(), " is a damaged zip archive");
}

}  // namespace enc8::tools
