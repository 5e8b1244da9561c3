// A run of DETR: photo, backbone, encoder, decoder, heads.

#include <algorithm>
#include <cmath>

#include "base/tensors.h"
#include "enc8/detector.h"
#include "nn/sinusoid.h"
#include "tasks/detector_workspace.h"

namespace enc8 {

using namespace detail;

namespace {

Status check_fits(const DetectorWorkspace& space, const Image& image, GridSize resized) {
  const DetectorNetwork& network = *space.network;
  PhotoNeeds needs(*network.kernels, resized);
  for (const ResidualBlock& block : network.backbone.blocks) needs.add(block);
  if (needs.region_bytes(network) > space.region.size()) {
    return fail(Code::kOverLimit,
                "a photo of {} x {} is resized to {} x {}, which is past the session's limits", image.width,
                image.height, resized.width, resized.height);
  }
  const GridSize grid = needs.grid(), learned = {network.row_positions.count, network.column_positions.count};
  if (network.config.positions == PositionKind::kLearned2d &&
      (grid.height > learned.height || grid.width > learned.width)) {
    return fail(
        Code::kOverLimit,
        "the photo makes a grid of {} x {}, and the model has positions for {} x {}; use a smaller size",
        grid.width, grid.height, learned.width, learned.height);
  }
  return {};
}

void resize_photo(const Image& image, GridSize size, Rows<uint8_t> rgb, const Team& team) {
  const size_t band = divide_up(size.height, team.size());
  team.for_each_index(divide_up(size.height, band), [&](size_t index, Worker& worker) {
    const size_t first = index * band;
    worker.scratch<ResizeScratch>().resize(image, {size.width, size.height}, Filter::kBilinear, first,
                                           std::min(band, size.height - first), rgb.from(first));
    worker.stopwatch.lap(Stage::kInput);
  });
}

// Half of a cell's position depends on its row alone, and half on its column. So each half is made once, for
// the first column or the first row, and copied from there.
void write_positions(const DetectorNetwork& network, GridSize grid, Rows<float> pos) {
  const size_t half = network.config.width / 2;
  const bool learned = network.config.positions == PositionKind::kLearned2d;
  const Rows<float> by_row = pos.from(0, learned ? half : 0), by_column = pos.from(0, learned ? 0 : half);
  const auto write = [&](const Embeddings& table, size_t index, size_t length, float* out) {
    if (learned) {
      std::copy_n(table.rows[index], half, out);
    } else {
      write_sinusoid(grid_position(static_cast<double>(index + 1), static_cast<double>(length)), half, out);
    }
  };
  for (size_t y = 0; y < grid.height; ++y)
    write(network.row_positions, y, grid.height, by_row[y * grid.width]);
  for (size_t x = 0; x < grid.width; ++x) write(network.column_positions, x, grid.width, by_column[x]);
  for (size_t cell = 0; cell < grid.cells(); ++cell) {
    const size_t x = cell % grid.width;
    if (x != 0) std::copy_n(by_row[cell - x], half, by_row[cell]);
    if (x != cell) std::copy_n(by_column[x], half, by_column[cell]);
  }
}

void run_on_all(const Stack& stack, SingleSequence& single, const Team& team,
                const Memory* memory = nullptr) {
  single.list_tokens(single.keys);
  const std::span<const Token> tokens = single.keys.list().all();
  run_stack(stack, single.sequence, {tokens, tokens}, {}, single.keys, team, memory);
}

void decode(const DetectorNetwork& network, TransformerMemory& state, const Team& team) {
  const size_t values = network.config.queries * network.config.width;
  std::fill_n(state.queries.x.first, values, 0.0f);
  std::copy_n(network.queries.rows.first, values, state.queries.pos.first);
  state.cells.list_tokens(state.memory_keys);
  const Memory memory = {state.cells.sequence, state.memory_keys};
  run_on_all(network.decoder, state.queries, team, &memory);
}

// Leaves each query's results in space.logits and space.boxes.
Status run_detector(DetectorWorkspace& space, const Image& image) {
  const DetectorNetwork& network = *space.network;
  const Team& team = space.team;
  ENC8_TRY(check_image(image));
  const ImageSize fitted = space.sides.fit({image.width, image.height});
  const GridSize resized = {fitted.height, fitted.width};
  ENC8_TRY(check_fits(space, image, resized));
  team.start_timing(space.profile);

  ResNetRun backbone(network.backbone, resized, space.region);
  resize_photo(image, resized, backbone.photo(), team);
  if (!backbone.run(team)) return fail(Code::kNotFinite, "the photo overflowed in the backbone");

  MemoryPlan plan(backbone.free_memory());
  TransformerMemory state(plan, network, backbone.output_size());
  backbone.project(state.cells.x, team);
  write_positions(network, backbone.output_size(), state.cells.pos);
  run_on_all(network.encoder, state.cells, team);
  decode(network, state, team);
  team.for_each_tile(
      state.queries.keys.list().all(), state.queries.sequence, 0, [&](TokenTile tile, Worker& worker) {
        network.heads.apply(state.queries.x.from(tile.offset), tile.size(), space.logits.from(tile.offset),
                            space.boxes.from(tile.offset), worker);
      });

  team.finish_timing(space.profile);
  if (state.cells.overflowed() || state.queries.overflowed()) {
    return fail(Code::kNotFinite, "the photo overflowed in the Transformer");
  }
  return {};
}

// Best first, and among equals in the order of their queries. std::stable_sort would allocate.
std::span<const Detection> list_detections(const DetectorWorkspace& space, const Image& image,
                                           float threshold) {
  const std::span<Detection> all = space.detections;
  size_t count = 0;
  for (size_t query = 0; query < all.size(); ++query) {
    const Detection found = to_detection({space.logits[query], space.logits.stride}, space.boxes[query],
                                         image.width, image.height);
    if (found.score <= threshold) continue;
    size_t place = count++;
    for (; place > 0 && all[place - 1].score < found.score; --place) all[place] = all[place - 1];
    all[place] = found;
  }
  return all.first(count);
}

}  // namespace

Result<std::span<const Detection>> DetectorSession::detect(const Image& image, float threshold) {
  return workspace_->gate.enter([&]() -> Result<std::span<const Detection>> {
    if (!(threshold >= 0 && threshold <= 1))
      return fail(Code::kBadArgument, "the threshold is a probability, from 0 to 1");
    ENC8_TRY(run_detector(*workspace_, image));
    return list_detections(*workspace_, image, threshold);
  });
}

Status DetectorSession::run(const Image& image, std::span<float> logits, std::span<float> boxes) {
  const Config& config = workspace_->network->config;
  ENC8_TRY(check_count("logits", Tensor<float>{logits, {config.queries, config.labels + 1}}));
  ENC8_TRY(check_count("boxes", Tensor<float>{boxes, {config.queries, BoxHeads::kBoxValues}}));
  return workspace_->gate.enter([&]() -> Status {
    ENC8_TRY(run_detector(*workspace_, image));
    std::copy_n(workspace_->logits.first, logits.size(), logits.begin());
    std::copy_n(workspace_->boxes.first, boxes.size(), boxes.begin());
    return {};
  });
}

void DetectorSession::set_profile(Profile* profile) { workspace_->profile = profile; }

}  // namespace enc8
