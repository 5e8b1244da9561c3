#include <algorithm>
#include <numbers>

#include "convert/writer.h"
#include "kernels/attention.h"

namespace enc8::tools {
namespace {

Offset<schema::Rotary> write_rotary(Writer& writer, const std::vector<double>& radians,
                                    const std::vector<float>& gains) {
  if (radians.empty()) return 0;
  std::vector<float> turns(radians.size());
  std::ranges::transform(radians, turns.begin(), [](double angle) { return angle / (2 * std::numbers::pi); });
  const auto gain_vector = writer.floats(gains);
  const auto frequencies = writer.floats(turns);
  return schema::CreateRotary(writer.builder(), frequencies, gain_vector,
                              hadamard_block_for(2 * turns.size()));
}

// The fields of an attention in schema::Layer or schema::CrossAttention. Members are made in order, so they
// stand in the reverse of their order in the file.
struct AttentionFields {
  AttentionFields(Writer& writer, const QuantizedAttention& attention, const FloatAttention& source)
      : rotary(write_rotary(writer, source.frequencies, attention.rotary_gains)),
        out(writer.linear(attention.out)),
        value_bias(writer.floats(attention.value_bias)),
        query(writer.linear(attention.query)),
        value(writer.linear(attention.value)),
        key(writer.linear(attention.key)),
        norm(source.norm.present() ? writer.norm(source.norm) : 0) {}

  Offset<schema::Rotary> rotary;
  Offset<schema::Linear> out;
  Writer::VectorOffset<float> value_bias;
  Offset<schema::Linear> query, value, key;
  Offset<schema::Norm> norm;
};

}  // namespace

Offset<schema::Layer> write_layer(Writer& writer, const FloatLayer& layer, const LayerForm& form,
                                  const ConvertOptions& options, const LayerSamples& samples) {
  const auto write_attention = [&](const FloatAttention& attention) {
    return AttentionFields(writer, quantize_attention(attention, form, options.bits, samples), attention);
  };
  const QuantizedFeedForward feed = quantize_feed_forward(layer.feed_forward, form, options.bits, samples);
  const auto down = writer.linear(feed.down, options.skip_zeros && feed.down.rectified);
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
                             up, down, self.norm, norm2, cross_table, self.rotary, layer.attention.window);
}

Writer::VectorOffset<float> write_relative_bias(Writer& writer, const Matrix& bias) {
  constexpr size_t kRepeats = detail::RelativeBias::kPlateau - 1;
  Matrix table(bias.rows, bias.columns + 2 * kRepeats);
  for (size_t head = 0; head < table.rows; ++head) {
    for (size_t i = 0; i < table.columns; ++i) {
      const size_t column = std::clamp(i, kRepeats, kRepeats + bias.columns - 1) - kRepeats;
      table.row(head)[i] = bias.row(head)[column] * std::numbers::log2e_v<float>;
    }
  }
  return writer.floats(table.values);
}

}  // namespace enc8::tools
