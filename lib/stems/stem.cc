#include "stems/stem.h"

#include <algorithm>
#include <cmath>

namespace enc8::detail {

// The table of stems.
extern const StemType kFeatureStem, kTokenStem, kPatchStem, kFloatPatchStem, kSpectrogramStem;

const StemType& stem_type(Loader& load, const schema::Model& file) {
  constexpr std::pair<schema::Input, const StemType*> kStems[] = {
      {schema::Input::TokenInput, &kTokenStem},
      {schema::Input::PatchInput, &kPatchStem},
      {schema::Input::MelInput, &kSpectrogramStem},
      {schema::Input::FeatureInput, &kFeatureStem},
  };
  const schema::PatchInput* patches = file.input_as_PatchInput();
  if (patches && patches->projection()) return kFloatPatchStem;
  for (const auto& [tag, type] : kStems) {
    if (tag == file.input_type() && file.input()) return *type;
  }
  load.require(file.input_type() == schema::Input::NONE, "the input stage",
               "is missing or of an unknown kind");
  return kFeatureStem;
}

void project_rows(const Linear& linear, RowSource input, size_t count, Rows<float> out,
                  const LinearScratch& scratch, Worker& worker) {
  quantize_rows(linear, input, count, scratch, worker.kernels);
  multiply_rows(linear, scratch, 0, count, out, worker, Stage::kInput);
  for (size_t i = 0; i < count; ++i) {
    if (!scratch.rows.scales[i].finite()) out[i][0] = NAN;
  }
}

Status refuse_ids(const Inputs& inputs) {
  if (!inputs.ids.given() && !inputs.token_types.given()) return {};
  return fail(Code::kBadArgument, "this model takes floats in src, not token ids or types");
}

Status refuse_pos(const Inputs& inputs) {
  if (!inputs.pos.given()) return {};
  return fail(Code::kBadArgument, "this model has positions of its own, and takes no pos");
}

Status check_finite(const char* name, const Tensor<float>& tensor, std::span<const float> part,
                    const RowKernels& kernels) {
  if (kernels.all_finite(part.data(), part.size())) return {};
  const float& bad = *std::ranges::find_if(part, [](float value) { return !std::isfinite(value); });
  return fail(Code::kNotFinite, "{} holds NaN or inf at {}", name,
              unravel_index(tensor.shape, &bad - tensor.values.data()));
}

}  // namespace enc8::detail
