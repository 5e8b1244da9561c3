#include "convert/writer.h"

namespace enc8::tools {
namespace {

// The fields that schema::Layer and schema::CrossAttention have in common. Members are made in order, so they
// stand in the reverse of their order in the file.
struct AttentionFields {
  AttentionFields(Writer& writer, const QuantizedAttention& attention, const Affine& its_norm)
      : out(writer.linear(attention.out)),
        value_bias(writer.floats(attention.value_bias)),
        query(writer.linear(attention.query)),
        value(writer.linear(attention.value)),
        key(writer.linear(attention.key)),
        norm(writer.norm(its_norm)) {}

  Offset<schema::Linear> out;
  Writer::VectorOffset<float> value_bias;
  Offset<schema::Linear> query, value, key;
  Offset<schema::Norm> norm;
};

}  // namespace

Offset<schema::Layer> write_layer(Writer& writer, const FloatLayer& layer, size_t head_size,
                                  Activation activation, const ConvertOptions& options) {
  const auto write_attention = [&](const FloatAttention& attention) {
    return AttentionFields(writer, quantize_attention(attention, head_size, options.bits), attention.norm);
  };
  const QuantizedFeedForward feed = quantize_feed_forward(layer.feed_forward, activation, options.bits);
  const auto down = writer.linear(feed.down, options.skip_zeros && activation == Activation::kRelu);
  const auto up = writer.linear(feed.up);
  const auto norm2 = writer.norm(layer.feed_forward.norm);

  Offset<schema::CrossAttention> cross_table;
  if (layer.cross_attention) {
    const AttentionFields cross = write_attention(*layer.cross_attention);
    cross_table = schema::CreateCrossAttention(writer.builder(), cross.query, cross.key, cross.value,
                                               cross.value_bias, cross.out, cross.norm);
  }
  const AttentionFields self = write_attention(layer.attention);
  return schema::CreateLayer(writer.builder(), self.query, self.key, self.value, self.value_bias, self.out,
                             up, down, self.norm, norm2, cross_table);
}

}  // namespace enc8::tools
