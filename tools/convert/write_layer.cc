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

struct AttentionCorrections {
  AttentionCorrections(Writer& writer, const QuantizedAttention& attention)
      : out(writer.corrections(attention.out)),
        query(writer.corrections(attention.query)),
        value(writer.corrections(attention.value)),
        key(writer.corrections(attention.key)) {}

  Writer::VectorOffset<uint8_t> out, query, value, key;
};

// The fields of an attention in schema::Layer or schema::CrossAttention. Members are made in order, so they
// stand in the reverse of their order in the file.
struct AttentionFields {
  AttentionFields(Writer& writer, const QuantizedAttention& attention,
                  const AttentionCorrections& corrections, const FloatAttention& source)
      : rotary(write_rotary(writer, source.frequencies, attention.rotary_gains)),
        out(writer.linear(attention.out, corrections.out)),
        value_bias(writer.floats(attention.value_bias)),
        query(writer.linear(attention.query, corrections.query)),
        value(writer.linear(attention.value, corrections.value)),
        key(writer.linear(attention.key, corrections.key)),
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
  const QuantizedFeedForward feed = quantize_feed_forward(layer.feed_forward, form, options.bits, samples);
  const QuantizedAttention attention = quantize_attention(layer.attention, form, options.bits, samples);
  // A product prefetches past its matrix's end, and so starts on the next one, if no corrections lie between.
  const auto down_corrections = writer.corrections(feed.down);
  const auto up_corrections = writer.corrections(feed.up);
  const AttentionCorrections corrections(writer, attention);

  const auto down = writer.linear(feed.down, down_corrections, options.skip_zeros && feed.down.rectified);
  const auto up = writer.linear(feed.up, up_corrections);
  const auto norm2 = writer.norm(layer.feed_forward.norm);

  Offset<schema::CrossAttention> cross_table;
  if (layer.cross_attention) {
    const QuantizedAttention quantized =
        quantize_attention(*layer.cross_attention, form, options.bits, samples);
    const AttentionFields cross(writer, quantized, {writer, quantized}, *layer.cross_attention);
    cross_table = schema::CreateCrossAttention(writer.builder(), cross.query, cross.key, cross.value,
                                               cross.value_bias, cross.out, cross.norm);
  }
  const AttentionFields self(writer, attention, corrections, layer.attention);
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
