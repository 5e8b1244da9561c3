#include "format/preparation.h"

#include <algorithm>
#include <cmath>

#include "format/loader.h"

namespace enc8::detail {

void verify_preparation(Loader& load, const schema::PatchInput& input) {
  const schema::ImagePreparation* steps = input.preparation();
  if (!steps) return;
  constexpr const char* kName = "the image preparation";
  const size_t largest_side = std::max({steps->resized_height(), steps->resized_width(),
                                        steps->shortest_side(), input.image_height(), input.image_width()});
  load.require(largest_side <= Preparation::kMaxSide &&
                   (steps->resized_height() == 0) == (steps->resized_width() == 0),
               kName, "has a size that is out of range");
  load.choice<Filter>(steps->filter(), "the image's filter");

  const std::span<const float> mean = view(steps->mean()), deviation = view(steps->deviation());
  load.require(input.channels() == 3 && mean.size() == 3 && deviation.size() == 3, kName,
               "does not have three channels");
  const auto finite = [](double value) { return std::isfinite(value); };
  load.require(finite(steps->rescale()) && std::ranges::all_of(mean, finite) &&
                   std::ranges::all_of(deviation, finite) && std::ranges::count(deviation, 0.0F) == 0,
               kName, "has a value that is not finite, or a deviation of zero");
}

std::optional<Preparation> stored_preparation(const Model& model) {
  const schema::PatchInput* input = root(model).input_as_PatchInput();
  if (!input || !input->preparation()) return {};
  const schema::ImagePreparation& stored = *input->preparation();
  Preparation steps = {.resized = {stored.resized_width(), stored.resized_height()},
                       .shortest_side = stored.shortest_side(),
                       .filter = static_cast<Filter>(stored.filter()),
                       .output = {input->image_width(), input->image_height()},
                       .crop = stored.crop(),
                       .crop_at_even = stored.crop_at_even(),
                       .rescale = stored.rescale()};
  std::ranges::copy(view(stored.mean()), steps.mean.begin());
  std::ranges::copy(view(stored.deviation()), steps.deviation.begin());
  return steps;
}

}  // namespace enc8::detail
