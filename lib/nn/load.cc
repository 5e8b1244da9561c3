#include "nn/load.h"

#include <bit>

namespace enc8::detail {
namespace {

// The members of a braced list are evaluated in order, and the walk relies on that.
template <class Table>
Attention load_attention(Loader& load, const Table& from, const LayerSizes& sizes) {
  const size_t width = sizes.width, all_heads = sizes.attention.width();
  return {.key = load_linear(load, *from.key(), all_heads, width, "key"),
          .value = load_linear(load, *from.value(), all_heads, width, "value"),
          .query = load_linear(load, *from.query(), all_heads, width, "query"),
          .value_bias = load.floats(from.value_bias(), all_heads, 1, "value_bias"),
          .out = load_linear(load, *from.out(), width, all_heads, "out"),
          .sizes = sizes.attention};
}

FeedForward load_feed_forward(Loader& load, const schema::Layer& from, const LayerSettings& settings) {
  const size_t width = settings.sizes.width, ffn_size = settings.sizes.ffn_size;
  const schema::Linear& down = *from.down();
  FeedForward feed = {.up = load_linear(load, *from.up(), ffn_size, width, "up"),
                      .activation = settings.activation};
  if (settings.activation == Activation::kRelu) {
    load.require(!down.gains() && down.rotation() == 1, "down", "has a Hadamard transform after a ReLU");
    feed.sparse_down = load.sparse_matrix(down, width, ffn_size, "down");
    feed.down.matrix = load.matrix(down, width, ffn_size, /*rectified=*/true, "down");
  } else {
    feed.down = load_linear(load, down, width, ffn_size, "down");
  }
  return feed;
}

std::optional<CrossAttention> load_cross_attention(Loader& load, const schema::CrossAttention* from,
                                                   const LayerSettings& settings) {
  load.require((from != nullptr) == settings.decoder, "cross-attention",
               "is in each decoder layer, and in no other");
  if (!from) return std::nullopt;
  return CrossAttention{
      load_norm(load, *from->norm(), settings.sizes.width, settings.epsilon, "cross-attention's norm"),
      load_attention(load, *from, settings.sizes)};
}

Layer load_layer(Loader& load, const schema::Layer& from, const LayerSettings& settings) {
  const size_t width = settings.sizes.width;
  return {.sizes = settings.sizes,
          .pre_norm = settings.pre_norm,
          .norm1 = load_norm(load, *from.norm1(), width, settings.epsilon, "norm1"),
          .attention = load_attention(load, from, settings.sizes),
          .cross = load_cross_attention(load, from.cross(), settings),
          .norm2 = load_norm(load, *from.norm2(), width, settings.epsilon, "norm2"),
          .feed = load_feed_forward(load, from, settings)};
}

}  // namespace

size_t load_hadamard_block(Loader& load, size_t block, size_t length, const char* name) {
  load.require(std::has_single_bit(block) && block <= 128 && length % block == 0, name,
               "has a Hadamard block that is not a power of two, up to 128, dividing its inputs");
  return block;
}

Linear load_linear(Loader& load, const schema::Linear& from, size_t outputs, size_t inputs,
                   const char* name) {
  return {
      {load.floats(from.gains(), inputs, 1, name), load_hadamard_block(load, from.rotation(), inputs, name)},
      load.matrix(from, outputs, inputs, /*rectified=*/false, name)};
}

FloatMatrix load_float_matrix(Loader& load, const schema::Dense& from, size_t outputs, size_t inputs,
                              const char* name) {
  return {load.floats(from.weights(), outputs, inputs, name), load.floats(from.bias(), outputs, 1, name),
          outputs, inputs};
}

Norm load_norm(Loader& load, const schema::Norm& from, size_t width, float epsilon, const char* name) {
  return {load.floats(from.weight(), width, 1, name), load.floats(from.bias(), width, 1, name), epsilon};
}

Embeddings load_embeddings(Loader& load, const Vector<float>* from, size_t width, const char* name) {
  const size_t count = load.size(view(from).size() / width, Limits::kMaxTokens, name);
  return {{load.floats(from, count, width, name), width}, count};
}

Stack load_stack(Loader& load, const Vector<flatbuffers::Offset<schema::Layer>>& layers,
                 const schema::Norm* final_norm, const LayerSettings& settings) {
  Stack stack = {.sizes = settings.sizes};
  stack.layers = load.memory().objects(load.status() ? layers.size() : 0, [&](size_t i) {
    load.set_layer(i);
    return load_layer(load, *layers.Get(static_cast<flatbuffers::uoffset_t>(i)), settings);
  });
  load.set_layer(std::nullopt);
  if (final_norm) {
    stack.final_norm = load_norm(load, *final_norm, settings.sizes.width, settings.epsilon, "the final norm");
  }
  return stack;
}

}  // namespace enc8::detail
