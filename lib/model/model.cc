#include "enc8/model.h"

#include <cstring>

#include "base/fail.h"
#include "model/file.h"
#include "model/meaning.h"

namespace enc8 {
namespace {

using detail::fail;

constexpr size_t kHeaderBytes = 8;  // the root's offset and the identifier

flatbuffers::Verifier verifier_of(std::span<const std::byte> flatbuffer) {
  return {reinterpret_cast<const uint8_t*>(flatbuffer.data()), flatbuffer.size()};
}

// Verifies only as much as leads to the version, because a newer file may differ in everything else.
std::optional<uint32_t> read_version(std::span<const std::byte> flatbuffer) {
  flatbuffers::Verifier verifier = verifier_of(flatbuffer);
  if (verifier.VerifyOffset<flatbuffers::uoffset_t>(0) == 0) return std::nullopt;
  const auto* table = flatbuffers::GetRoot<flatbuffers::Table>(flatbuffer.data());
  if (!table->VerifyTableStart(verifier) ||
      !table->VerifyField<uint32_t>(verifier, schema::Model::VT_VERSION, sizeof(uint32_t))) {
    return std::nullopt;
  }
  return table->GetField<uint32_t>(schema::Model::VT_VERSION, 0);
}

Status verify_structure(std::span<const std::byte> bytes) {
  if (bytes.size() < kHeaderBytes || !schema::ModelBufferHasIdentifier(bytes.data())) {
    return fail(Code::kBadModel, "not an enc8 model: it lacks the identifier ENC8; `enc8 convert` makes one");
  }
  if (reinterpret_cast<uintptr_t>(bytes.data()) % Model::kAlignment != 0) {
    return fail(Code::kBadArgument, "the model's bytes must be aligned to {} bytes", Model::kAlignment);
  }
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return fail(Code::kOverLimit, "a model file is below 2 GiB");

  const std::span<const std::byte> flatbuffer = bytes.first(bytes.size() - detail::kChecksumBytes);
  const std::optional<uint32_t> version = read_version(flatbuffer);
  if (version > kFormatVersion) {
    return fail(Code::kNewerFormat,
                "the model has format version {}, and this enc8 reads up to {}: upgrade enc8", *version,
                kFormatVersion);
  }

  uint64_t stored = 0;
  std::memcpy(&stored, bytes.last(sizeof stored).data(), sizeof stored);
  if (stored != detail::checksum(flatbuffer)) {
    return fail(Code::kBadModel, "the model's checksum does not match: the file is truncated or damaged");
  }
  flatbuffers::Verifier verifier = verifier_of(flatbuffer);
  if (version.value_or(0) == 0 || !schema::VerifyModelBuffer(verifier)) {
    return fail(Code::kBadModel, "invalid model: its structure does not follow the schema");
  }
  return {};
}

std::string_view text_of(const flatbuffers::String* text) {
  return text ? std::string_view(text->c_str(), text->size()) : "";
}

}  // namespace

Result<Model> Model::open(std::span<const std::byte> bytes) {
  ENC8_TRY(verify_structure(bytes));
  const Result<Config> config = detail::verify_meaning(*schema::GetModel(bytes.data()), bytes.size());
  if (!config) return config.status();
  return Model(bytes, *config);
}

uint32_t Model::format_version() const { return detail::root(*this).version(); }

std::string_view Model::family() const { return text_of(detail::root(*this).family()); }

bool Model::has_tokenizer() const { return detail::root(*this).tokenizer() != nullptr; }

std::string_view Model::label(size_t index) const {
  if (index >= config_.labels) return "";
  const auto* labels = detail::root(*this).head_as_Classifier()->labels();
  return text_of(labels->Get(static_cast<flatbuffers::uoffset_t>(index)));
}

std::string_view Model::image_preparation() const { return text_of(detail::root(*this).image_preparation()); }

}  // namespace enc8
