#include "tasks/detector_network.h"

namespace enc8::detail {
namespace {

constexpr size_t kMaxQueries = 16384;

LayerSettings load_decoder_settings(Loader& load, const schema::Detector& from, const Config& config) {
  const size_t heads = load.size(from.heads(), Config::kMaxWidth, "the decoder's number of heads");
  const size_t head_size = load.size(from.head_size(), Config::kMaxWidth / heads, "the decoder's head size");
  const size_t ffn_size = load.size(from.hidden(), Config::kMaxHidden, "the decoder's hidden size");
  load.size(from.layers()->size(), Config::kMaxLayers, "the decoder's number of layers");
  return {{config.width, {heads, head_size}, {ffn_size}},
          config.activation,
          config.pre_norm,
          config.epsilon,
          /*decoder=*/true};
}

}  // namespace

DetectorNetwork load_detector(Loader& load, const schema::Model& file, BlockObserver* observer) {
  const schema::Detector& from = *file.detector();
  const Network encoder = load_network(load, file);
  DetectorNetwork network = {.config = encoder.config, .kernels = encoder.kernels, .encoder = encoder.stack};
  Config& config = network.config;
  load.require(config.positions != PositionKind::kOptional && config.width % 2 == 0 && !encoder.head,
               "the detector", "needs an encoder of features, with 2-D positions and no head");
  config.head = HeadKind::kDetector;
  config.shortest_side = load.size(from.shortest_side(), DetectorLimits::kMaxSize, "a photo's shorter side");
  config.longest_side = load.size(from.longest_side(), Image::kMaxSide, "a photo's longer side");
  config.labels = load.size(from.labels()->size(), Head::kMaxOutputs, "the number of labels");

  network.backbone = load_resnet(load, *from.backbone(), config.width, observer);
  if (config.positions == PositionKind::kLearned2d && load.status()) {
    network.column_positions =
        load_embeddings(load, from.column_positions(), config.width / 2, "the columns' positions");
    network.row_positions =
        load_embeddings(load, from.row_positions(), config.width / 2, "the rows' positions");
  }
  network.queries = load_embeddings(load, from.queries(), config.width, "the queries");
  config.queries = load.size(network.queries.count, kMaxQueries, "the number of queries");
  network.decoder =
      load_stack(load, *from.layers(), from.final_norm(), load_decoder_settings(load, from, config));
  network.heads = BoxHeads(load, from, config.width, config.labels);
  return network;
}

}  // namespace enc8::detail
