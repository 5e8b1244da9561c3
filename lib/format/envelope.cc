#include "format/envelope.h"

#include <optional>

#include "base/fail.h"
#include "format/checksum.h"
#include "format/file.h"

namespace enc8::detail {
namespace {

constexpr size_t kHeaderBytes = 8;  // the root's offset and the identifier
static_assert(kHeaderBytes >= kChecksumBytes);

flatbuffers::Verifier verifier_of(std::span<const std::byte> file) {
  return {reinterpret_cast<const uint8_t*>(file.data()), file.size() - kChecksumBytes};
}

// Verifies only as much as leads to the version, because a newer file may differ in everything else.
std::optional<uint32_t> read_version(std::span<const std::byte> file) {
  flatbuffers::Verifier verifier = verifier_of(file);
  if (verifier.VerifyOffset<flatbuffers::uoffset_t>(0) == 0) return std::nullopt;
  const auto* table = flatbuffers::GetRoot<flatbuffers::Table>(file.data());
  if (!table->VerifyTableStart(verifier) ||
      !table->VerifyField<uint32_t>(verifier, schema::Model::VT_VERSION, sizeof(uint32_t))) {
    return std::nullopt;
  }
  return table->GetField<uint32_t>(schema::Model::VT_VERSION, 0);
}

}  // namespace

Status verify_envelope(std::span<const std::byte> file) {
  if (file.size() < kHeaderBytes || !schema::ModelBufferHasIdentifier(file.data())) {
    return fail(Code::kBadModel, "not an enc8 model: it lacks the identifier ENC8; `enc8 convert` makes one");
  }
  if (reinterpret_cast<uintptr_t>(file.data()) % Model::kAlignment != 0) {
    return fail(
        Code::kBadArgument,
        "the model's bytes must be aligned to {} bytes: copy them to memory from malloc. An Android asset "
        "is aligned to only 4, unless the APK goes through `zipalign {}`",
        Model::kAlignment, Model::kInPlaceAlignment);
  }
  if (file.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return fail(Code::kOverLimit, "a model file is below 2 GiB");

  if (const std::optional<uint32_t> version = read_version(file); version > kFormatVersion) {
    return fail(Code::kNewerFormat,
                "the model has format version {}, and this enc8 reads up to {}: upgrade enc8", *version,
                kFormatVersion);
  }
  return {};
}

Status verify_structure(std::span<const std::byte> file) {
  flatbuffers::Verifier verifier = verifier_of(file);
  if (read_version(file).value_or(0) != 0 && schema::VerifyModelBuffer(verifier)) return {};
  return fail(Code::kBadModel, "invalid model: its structure does not follow the schema");
}

}  // namespace enc8::detail
