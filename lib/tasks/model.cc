#include "enc8/model.h"

#include "base/fail.h"
#include "format/envelope.h"
#include "platform/float_mode.h"
#include "tasks/detector_network.h"

namespace enc8 {

using namespace detail;

namespace {

Result<Config> verify_contents(std::span<const std::byte> bytes, Checksum& checksum) {
  ENC8_TRY(verify_structure(bytes));
  MemoryPlan counter;
  Loader verify(bytes.size(), checksum, counter);
  const schema::Model& file = *schema::GetModel(bytes.data());
  const Config config =
      file.detector() ? load_detector(verify, file).config : load_network(verify, file).config;
  ENC8_TRY(verify.status());
  return config;
}

}  // namespace

Result<Model> Model::open(std::span<const std::byte> bytes) {
  const DefaultFloatMode float_mode;
  ENC8_TRY(verify_envelope(bytes));
  Checksum checksum(bytes);
  const Result<Config> config = verify_contents(bytes, checksum);
  // Damage would explain any other fault, so it is the one to report.
  if (!checksum.matches_file()) {
    return fail(Code::kBadModel, "the model's checksum does not match: the file is truncated or damaged");
  }
  ENC8_TRY(config.status());
  return Model(bytes, *config);
}

uint32_t Model::format_version() const { return root(*this).version(); }

std::string_view Model::family() const { return view(root(*this).family()); }

bool Model::has_tokenizer() const { return root(*this).tokenizer() != nullptr; }

std::string_view Model::label(size_t index) const {
  if (index >= config_.labels) return "";
  const schema::Model& file = root(*this);
  const auto* labels = file.detector()          ? file.detector()->labels()
                       : file.head_as_Readout() ? file.head_as_Readout()->labels()
                                                : file.head_as_Classifier()->labels();
  return view(labels->Get(static_cast<flatbuffers::uoffset_t>(index)));
}

Prompt Model::prompt(size_t index) const {
  if (index >= config_.prompts) return {"", ""};
  const schema::Readout& head = *root(*this).head_as_Readout();
  const schema::Prompt& prompt = *head.prompts()->Get(static_cast<flatbuffers::uoffset_t>(index));
  return {view(prompt.name()), view(prompt.text()),
          head.default_prompt() && view(head.default_prompt()) == view(prompt.name())};
}

std::string_view Model::image_preparation() const { return view(root(*this).image_preparation()); }

}  // namespace enc8
