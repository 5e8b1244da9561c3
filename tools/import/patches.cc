#include "import/patches.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace enc8::tools {
namespace {

Weights stacked(const std::vector<Weights>& parts, size_t width) {
  Matrix all(0, width);
  for (const Weights& part : parts) {
    std::ranges::copy(part.read().values, std::back_inserter(all.values));
    all.rows += part.rows;
  }
  return computed(std::move(all));
}

}  // namespace

PatchStem& read_patch_stem(Reading& reading, const PatchNames& names) {
  Config& config = reading.model.config;
  Tensors& tensors = reading.tensors;
  const std::string projection = names.module + std::string(names.projection);
  const std::vector<size_t>& shape = tensors.shape(projection + ".weight");
  const size_t side = shape.empty() ? Tensors::kAny : shape.back();

  auto& stem = reading.model.stem.emplace<PatchStem>();
  stem.projection =
      tensors.take_affine(projection, {config.width, Tensors::kAny, side, side}, names.has_bias);
  const auto take_rows = [&](std::string_view name) {
    return tensors.take(names.module + std::string(name), {1, Tensors::kAny, config.width}, 1);
  };
  stem.positions = take_rows(names.positions);
  std::vector<Weights> tokens;
  for (const std::string& name : alternatives(names.tokens)) {
    if (tensors.has(names.module + name) || !matches(name, names.optional_tokens))
      tokens.push_back(take_rows(name));
  }
  stem.prefix_tokens = stacked(tokens, config.width);

  config.input = InputKind::kPixels;
  config.channels = reading.confirm("channels", shape[1], "num_channels");
  config.patch_size = side;
  config.prefix_tokens = reading.confirm("prefix tokens", stem.prefix_tokens.rows, "");
  return stem;
}

ImageSize read_extent(const JsonValue& size) {
  if (!size.is_list()) return {size.count(), size.count()};
  const std::vector<JsonValue> sides = size.elements();
  if (sides.size() != 2) size.refuse("which is not a height and a width");
  return {.width = sides[1].count(), .height = sides[0].count()};
}

ImageSize square_image(const Config& config, size_t patches) {
  const size_t side = std::lround(std::sqrt(patches)) * config.patch_size;
  return {side, side};
}

uint64_t count_patches(const Config& config, ImageSize image) {
  return uint64_t{image.height / config.patch_size} * (image.width / config.patch_size);
}

void place_patches(Reading& reading, ImageSize image, const std::string& origin, const Weights& grid,
                   size_t placed) {
  Config& config = reading.model.config;
  const std::string size = std::to_string(image.height) + "x" + std::to_string(image.width);
  if (grid.rows == 0 || count_patches(config, image) != grid.rows) {
    throw Error("an image of ", size, " (", origin, ") does not fit the model's ", grid.rows, " patches of ",
                config.patch_size, " pixels");
  }
  auto& stem = std::get<PatchStem>(reading.model.stem);
  const Weights unplaced = {.rows = config.prefix_tokens - placed, .columns = config.width};
  stem.positions = stacked({stem.positions.slice(0, placed), unplaced, grid}, config.width);
  config.max_tokens = stem.positions.rows;
  config.image_height = image.height;
  config.image_width = image.width;
  reading.report("image", size, origin);
}

FloatHead read_distilled_head(Reading& reading, const std::string& first, const std::string& second) {
  const size_t width = reading.model.config.width;
  const Affine of_class = reading.tensors.take_affine(first, {Tensors::kAny, width});
  const size_t labels = of_class.weight.rows;
  const Affine of_teacher = reading.tensors.take_affine(second, {labels, width});

  const Matrix left = of_class.weight.read(), right = of_teacher.weight.read();
  Matrix weight(labels, 2 * width), bias = of_class.bias.read();
  for (size_t row = 0; row < labels; ++row)
    std::ranges::copy(right.row(row), std::ranges::copy(left.row(row), weight.row(row).begin()).out);
  std::ranges::transform(bias.values, of_teacher.bias.read().values, bias.values.begin(), std::plus());
  const Affine mean = {scaled(computed(std::move(weight)), 0.5f), scaled(computed(std::move(bias)), 0.5f)};
  return {.pooling = {PoolingMode::kFirstToken, PoolingMode::kSecondToken}, .steps = {{.linear = mean}}};
}

}  // namespace enc8::tools
