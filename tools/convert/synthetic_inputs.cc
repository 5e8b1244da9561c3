#include "convert/synthetic_inputs.h"

#include <algorithm>
#include <functional>
#include <random>
#include <string_view>

#include "convert/rough_math.h"
#include "reference/arithmetic.h"
#include "reference/stem.h"
#include "text/encode.h"

namespace enc8::tools {
namespace {

// Twice as many tokens would gain about 0.1 dB.
constexpr size_t kTokens = 288;
constexpr size_t kSequenceLength = 32;

// They have common words and punctuation, in several styles. Random ids alone would gain 0.2 dB less.
constexpr std::string_view kTexts[] = {
    "The ferry left at 6:40, and by noon we could no longer see the coast.",
    "What is the best way to get red wine out of a wool carpet?",
    R"(Shares of the bank fell 3.2% on Tuesday. "We are not satisfied," its chief, Maria, told reporters in London.)",
    "i really wanted to like this one, but the plot is thin and the jokes just don't land",
    "Two children are running with a dog along the beach.",
    "Cells take up glucose through proteins in their membrane (see Table 4).",
    "Thanks so much! My order arrived today and it's perfect.",
    "She opened the door slowly. He had left his coat on the chair, and she knew that he would come back.",
    "def mean(values): return sum(values) / len(values)",
    "Le train est en retard. Wir haben keine Zeit. Сегодня холодно. 今天天气很好。",
};

// The standard fixes this engine's numbers, though not what its distributions make of them.
class Dice {
 public:
  size_t below(size_t end) { return engine_() % end; }

  // Of mean 0 and variance 1, and roughly normal.
  float normal() {
    int sum = 0;
    for (int i = 0; i < 3; ++i) sum += static_cast<int>(below(1025)) - 512;
    return static_cast<float>(sum) / 512;
  }

 private:
  std::mt19937 engine_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): it must repeat
};

void add_to(std::span<float> row, std::span<const float> addends) {
  std::ranges::transform(row, addends, row.begin(), std::plus());
}

class Inventor {
 public:
  Inventor(const FloatModel& model, const schema::Tokenizer* tokenizer)
      : model_(model), config_(model.config), tokenizer_(tokenizer) {}

  std::vector<Matrix> operator()(std::monostate) { return {}; }
  std::vector<Matrix> operator()(const FeatureStem&) { return {}; }

  // The texts, then random ids, which also serve a vocabulary that has no use for these texts.
  std::vector<Matrix> operator()(const TokenStem& stem) {
    if (stem.sinusoid) return {};  // its last bits would be the C library's
    std::vector<Matrix> sequences;
    std::vector<int32_t> ids(std::min(kSequenceLength, config_.max_tokens));
    size_t tokens = 0;
    const auto embed = [&](size_t count) {
      sequences.push_back(run_stem(model_, {.ids = {std::span(ids).first(count), {1, count}}}, 0));
      tokens += count;
    };
    if (tokenizer_ && text::Table::verify(*tokenizer_, config_.vocabulary, config_.max_tokens)) {
      for (const std::string_view line : kTexts) {
        const Result<size_t> count =
            text::encode(text::Table::view(*tokenizer_), line, ids, {.truncate = true});
        if (count && *count != 0) embed(*count);
      }
    }
    do {
      for (int32_t& id : ids) id = static_cast<int32_t>(dice_.below(config_.vocabulary));
      embed(ids.size());
    } while (tokens < kTokens);
    return sequences;
  }

  // Of each picture, the prefix tokens and a few patches in random places.
  std::vector<Matrix> operator()(const PatchStem& stem) {
    const Matrix prefix = stem.prefix_tokens.read(), positions = stem.positions.read();
    const size_t places = positions.rows - prefix.rows, count = std::min(kSequenceLength, places);
    std::vector<Matrix> sequences;
    for (size_t tokens = 0; tokens < kTokens; tokens += prefix.rows + count) {
      Matrix x = linear(patches(count), stem.projection);
      for (size_t i = 0; i < count; ++i) add_to(x.row(i), positions.row(prefix.rows + dice_.below(places)));
      x = stacked(prefix + positions, x);
      sequences.push_back(stem.norm ? layer_norm(x, *stem.norm, config_.epsilon) : x);
    }
    return sequences;
  }

  // One short recording, with its tokens spread over all positions.
  std::vector<Matrix> operator()(const MelStem& stem) {
    const Matrix positions = stem.positions.read();
    const size_t count = std::min(kTokens, positions.rows);
    Matrix x = roughly_activated(convolve(spectrogram(2 * count), stem.conv1, 1), Activation::kGelu);
    x = roughly_activated(convolve(x, stem.conv2, 2), Activation::kGelu);
    for (size_t i = 0; i < count; ++i) add_to(x.row(i), positions.row(i * positions.rows / count));
    return {x};
  }

 private:
  // The channels of a photo mostly vary together.
  std::vector<float> colour(float size) {
    const float brightness = dice_.normal();
    std::vector<float> channels(config_.channels);
    for (float& channel : channels) channel = size * (brightness + 0.3f * dice_.normal());
    return channels;
  }

  // Patches of one picture. Each has a colour near the picture's, a few soft edges and some grain.
  Matrix patches(size_t count) {
    const size_t side = config_.patch_size, area = side * side;
    const std::vector<float> tint = colour(0.4f);
    Matrix result(count, config_.channels * area);
    for (size_t patch = 0; patch < count; ++patch) {
      const std::span<float> pixels = result.row(patch);
      const auto paint = [&](const std::vector<float>& paint_colour, const auto& amount_at) {
        for (size_t i = 0; i < area; ++i) {
          const size_t row = i / side;
          const float amount = amount_at(static_cast<float>(i % side), static_cast<float>(row));
          for (size_t c = 0; c < paint_colour.size(); ++c) pixels[c * area + i] += amount * paint_colour[c];
        }
      };
      const auto evenly = [](float, float) { return 1.0f; };
      paint(tint, evenly);
      paint(colour(0.6f), evenly);
      const float contrast = 0.3f * dice_.normal();
      for (int edge = 0; edge < 4; ++edge) {
        const float across = dice_.normal() / 2, down = dice_.normal() / 2;
        const auto x0 = static_cast<float>(dice_.below(side)), y0 = static_cast<float>(dice_.below(side));
        paint(colour(contrast),
              [=](float x, float y) { return std::clamp(across * (x - x0) + down * (y - y0), -1.0f, 1.0f); });
      }
      paint(colour(contrast / 2), [&](float, float) { return dice_.normal(); });
    }
    return result;
  }

  // A row for each frame, on Whisper's scale. The loudness and the spectrum drift, and the last third is the
  // silence that recordings are padded with.
  Matrix spectrogram(size_t frames) {
    constexpr float kSilence = -0.6f;
    Matrix result(frames, config_.mel_bins);
    std::ranges::fill(result.values, kSilence);
    std::vector<float> spectrum(config_.mel_bins);
    for (size_t frame = 0; frame < frames * 2 / 3; ++frame) {
      const float loudness = dice_.normal();
      float band = dice_.normal();
      for (size_t bin = 0; bin < spectrum.size(); ++bin) {
        band = 0.9f * band + 0.45f * dice_.normal();
        spectrum[bin] = 0.9f * spectrum[bin] + 0.13f * (loudness + band);
        result.row(frame)[bin] = std::max(spectrum[bin] + 0.15f * dice_.normal(), kSilence);
      }
    }
    return result;
  }

  const FloatModel& model_;
  const Config& config_;
  const schema::Tokenizer* tokenizer_;
  Dice dice_;
};

}  // namespace

std::vector<Matrix> synthetic_inputs(const FloatModel& model, const schema::Tokenizer* tokenizer) {
  if (model.config.max_tokens == 0) return {};
  return std::visit(Inventor(model, tokenizer), model.stem);
}

}  // namespace enc8::tools
