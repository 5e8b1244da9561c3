#include "encoder/network.h"

#include <algorithm>

#include "model/file.h"

namespace enc8::detail {
namespace {

// Copies each part of a verified file into the arena.
class Loader {
 public:
  Loader(const Config& config, const KernelSet& kernels, Allotter& memory)
      : config_(config), kernels_(kernels), memory_(memory) {}

  // Matrices are stored in the order of their use, so that prefetching runs on from one into the next.
  Layer layer(const schema::Layer& from, bool skip_zeros) {
    Layer layer;
    layer.norm1 = norm(*from.norm1());
    layer.norm2 = norm(*from.norm2());
    layer.value_bias = copy(from.value_bias());
    layer.key = linear(*from.key());
    layer.value = linear(*from.value());
    layer.query = linear(*from.query());
    layer.out = linear(*from.out());
    layer.up = linear(*from.up());
    if (skip_zeros && config_.activation == Activation::kRelu)
      layer.sparse_down = sparse(plain(*from.down()));
    layer.down = linear(*from.down());
    return layer;
  }

  InputStage input_stage(const schema::Model& model) {
    InputStage stage;
    if (const auto* tokens = model.input_as_TokenInput()) {
      stage.positions = table(tokens->positions());
      stage.words = table(tokens->words());
      stage.word_scales = copy(tokens->word_scales());
      stage.word_rotation = {padded({}, config_.width, 1), tokens->rotation()};
      stage.word_gains = copy(tokens->gains());
      stage.types = table(tokens->types());
      stage.norm = norm(*tokens->norm());
      stage.padding_id = tokens->padding_id();
    } else if (const auto* patches = model.input_as_PatchInput()) {
      stage.positions = table(patches->positions());
      stage.patch_projection = dense(*patches->projection());
      stage.class_token = copy(patches->class_token());
    } else if (const auto* mel = model.input_as_MelInput()) {
      stage.positions = table(mel->positions());
      stage.conv1 = linear(*mel->conv1());
      stage.conv2 = linear(*mel->conv2());
    }
    return stage;
  }

  Head head(const schema::Model& model) {
    Head head;
    if (const auto* pooling = model.head_as_Pooling()) {
      head.mean = pooling->mode() == schema::PoolingMode::Mean;
      head.normalize = pooling->normalize();
    } else if (const auto* classifier = model.head_as_Classifier()) {
      if (classifier->pooler()) head.pooler = dense(*classifier->pooler());
      head.pooler_relu = classifier->pooler_activation() == schema::PoolerActivation::Relu;
      head.output = dense(*classifier->output());
      head.scoring = static_cast<Scoring>(classifier->scoring());
    }
    return head;
  }

  Norm norm(const schema::Norm& from) { return {copy(from.weight()), copy(from.bias()), config_.epsilon}; }

 private:
  template <class T>
  const T* copy(const flatbuffers::Vector<T>* vector) {
    return memory_.copy(view(vector));
  }

  template <class T>
  Rows<const T> table(const flatbuffers::Vector<T>* vector) {
    return {copy(vector), config_.width};
  }

  const float* padded(std::span<const float> values, size_t length, float filler) {
    auto* first = memory_.array<float>(length);
    if (first) std::fill(std::copy(values.begin(), values.end(), first), first + length, filler);
    return first;
  }

  FloatMatrix dense(const schema::Dense& from) {
    const size_t outputs = from.bias()->size();
    return {copy(from.weights()), copy(from.bias()), outputs, from.weights()->size() / outputs};
  }

  Linear linear(const schema::Linear& from) {
    const Mixing mixing = {copy(from.gains()), from.rotation()};
    const PlainMatrix matrix = plain(from);
    const Packing& packing = kernels_.gemm.packing;
    auto* panels = memory_.array<std::byte>(packing.bytes(matrix.outputs, matrix.inputs));
    return {mixing, panels ? pack(packing, matrix, panels) : PackedMatrix{}};
  }

  SparseMatrix sparse(const PlainMatrix& matrix) {
    const size_t stride = SparseMatrix::stride_for(matrix.outputs);
    auto* weights = memory_.array<int8_t>(stride, matrix.inputs);
    if (weights) pack_sparse(kernels_.sparse, matrix, weights);
    return {weights, padded({matrix.scales, matrix.outputs}, stride, 0),
            padded({matrix.bias, matrix.outputs}, stride, 0), stride};
  }

  const Config& config_;
  const KernelSet& kernels_;
  Allotter& memory_;
};

}  // namespace

const Network* lay_out_network(const Model& model, const KernelSet& kernels, bool skip_zeros,
                               Allotter& memory) {
  const schema::Model& file = root(model);
  const Config& config = model.config();
  Loader load(config, kernels, memory);

  auto* network = memory.objects<Network>(1);
  auto* layers = memory.objects<Layer>(config.layers);
  const InputStage input = load.input_stage(file);
  for (flatbuffers::uoffset_t i = 0; i < config.layers; ++i) {
    const Layer layer = load.layer(*file.layers()->Get(i), skip_zeros);
    if (layers) layers[i] = layer;
  }
  const Norm final_norm = config.final_norm ? load.norm(*file.final_norm()) : Norm{};
  const Head head = load.head(file);
  if (network) *network = {config, kernels, input, layers, final_norm, head};
  return network;
}

}  // namespace enc8::detail
