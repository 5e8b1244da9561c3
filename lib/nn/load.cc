#include "nn/load.h"

#include <bit>

namespace enc8::detail {
namespace {

Hadamard load_hadamard(Loader& load, const schema::Linear& from, const float* gains, size_t inputs,
                       const char* name) {
  load.require(!from.partial_rotation() || from.rotation() == 128, name,
               "has a partial Hadamard block that is not of 128");
  return {gains, load_hadamard_block(load, from.rotation(), inputs, name), from.partial_rotation()};
}

// The members of a braced list are evaluated in order, and the walk relies on that.
template <class Table>
Attention load_attention(Loader& load, const Table& from, const LayerSettings& settings) {
  const LayerSizes& sizes = settings.sizes;
  const size_t width = sizes.width, all_heads = sizes.attention.width();
  const Linear key = load_linear(load, *from.key(), all_heads, width, "key");
  const auto beside_key = [&](const schema::Linear& linear, bool shares, const char* name) -> Linear {
    if (!shares) return load_linear(load, linear, all_heads, width, name);
    load.require(!linear.gains() && same_width(linear, *from.key()), name, "does not take the keys' input");
    return {key.hadamard, load.matrix(linear, all_heads, width, /*rectified=*/false, name)};
  };
  return {.key = key,
          .value = beside_key(*from.value(), settings.values_share_input, "value"),
          .query = beside_key(*from.query(), sizes.shared_input, "query"),
          .value_bias = load.floats(from.value_bias(), all_heads, 1, "value_bias"),
          .out = load_linear(load, *from.out(), width, all_heads, "out"),
          .sizes = sizes.attention,
          .values_share_input = settings.values_share_input};
}

Rotary load_rotary(Loader& load, const schema::Rotary& from, const HeadSizes& sizes) {
  constexpr const char* kName = "the rotary embedding";
  load.require(sizes.head_size % 2 == 0, kName, "needs an even head size");
  return {load.floats(from.frequencies(), sizes.head_size / 2, 1, kName),
          {load.floats(from.gains(), sizes.width(), 1, kName),
           load_hadamard_block(load, from.rotation(), sizes.head_size, kName)}};
}

Attention load_self_attention(Loader& load, const schema::Layer& from, const LayerSettings& settings) {
  Attention attention = load_attention(load, from, settings);
  if (from.rotary()) attention.rotary = load_rotary(load, *from.rotary(), attention.sizes);
  if (from.window() != 0) attention.window = load.size(from.window(), Limits::kMaxTokens, "the window");
  attention.bias = settings.bias;
  return attention;
}

FeedForward load_feed_forward(Loader& load, const schema::Layer& from, const LayerSettings& settings) {
  const FeedForwardSizes& sizes = settings.sizes.feed;
  const size_t width = settings.sizes.width;
  const schema::Linear& down = *from.down();
  FeedForward feed = {.sizes = sizes,
                      .up = load_linear(load, *from.up(), sizes.up_outputs(), width, "up"),
                      .activation = settings.activation};
  const float* gains = nullptr;
  if (feed.rectified()) {
    load.require(!down.gains() && down.rotation() == 1, "down", "has a Hadamard transform after a ReLU");
    feed.sparse_down = load.sparse_matrix(down, width, sizes.hidden, "down");
  } else if (sizes.gated) {
    load.require(!down.gains(), "down", "has gains after a gate");
  } else {
    gains = load.floats(down.gains(), sizes.hidden, 1, "down");
  }
  feed.down.hadamard = load_hadamard(load, down, gains, sizes.hidden, "down");
  feed.down.matrix = load.matrix(down, width, sizes.hidden, feed.rectified(), "down");
  return feed;
}

// Gives one without a weight if `from` is null.
Norm load_layer_norm(Loader& load, const schema::Norm* from, const LayerSettings& settings,
                     const char* name) {
  if (!from) return {};
  Norm norm = load_norm(load, *from, settings.sizes.width, settings.epsilon, name);
  norm.rms = settings.rms_norm;
  return norm;
}

std::optional<CrossAttention> load_cross_attention(Loader& load, const schema::CrossAttention* from,
                                                   const LayerSettings& settings) {
  load.require((from != nullptr) == settings.decoder, "cross-attention",
               "is in each decoder layer, and in no other");
  if (!from) return std::nullopt;
  return CrossAttention{load_layer_norm(load, from->norm(), settings, "cross-attention's norm"),
                        load_attention(load, *from, settings)};
}

Layer load_layer(Loader& load, const schema::Layer& from, const LayerSettings& settings) {
  load.require(from.norm1() || settings.pre_norm, "norm1", "is missing");
  return {.sizes = settings.sizes,
          .pre_norm = settings.pre_norm,
          .norm1 = load_layer_norm(load, from.norm1(), settings, "norm1"),
          .attention = load_self_attention(load, from, settings),
          .cross = load_cross_attention(load, from.cross(), settings),
          .norm2 = load_layer_norm(load, from.norm2(), settings, "norm2"),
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
  return {load_hadamard(load, from, load.floats(from.gains(), inputs, 1, name), inputs, name),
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

RelativeBias load_relative_bias(Loader& load, const Vector<float>* from, size_t heads) {
  constexpr const char* kName = "the relative bias";
  if (!from) return {};
  const size_t length = load.size(from->size() / heads, Limits::kMaxTokens, kName);
  load.require(length % 2 == 1 && length >= 2 * RelativeBias::kPlateau - 1, kName,
               "has rows of a wrong length");
  return {load.floats(from, heads, length, kName), length / 2};
}

Stack load_stack(Loader& load, const Vector<flatbuffers::Offset<schema::Layer>>& layers,
                 const schema::Norm* final_norm, const LayerSettings& settings) {
  Stack stack = {.sizes = settings.sizes};
  stack.layers = load.memory().objects(load.status() ? layers.size() : 0, [&](size_t i) {
    load.set_layer(i);
    return load_layer(load, *layers.Get(static_cast<flatbuffers::uoffset_t>(i)), settings);
  });
  load.set_layer(std::nullopt);
  if (final_norm) stack.final_norm = load_layer_norm(load, final_norm, settings, "the final norm");
  return stack;
}

}  // namespace enc8::detail
