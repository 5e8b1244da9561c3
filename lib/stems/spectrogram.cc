// A log-mel spectrogram, as Whisper takes it: two convolutions over time, 3 wide and each followed by GELU,
// the second with stride 2; plus positions.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "nn/load.h"
#include "stems/stem.h"

namespace enc8::detail {
namespace {

constexpr size_t kTaps = 3;
static_assert(kTaps <= kLeastTileRows);

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t bins, size_t width)
      : linear(plan, kTaps * std::max(bins, width)),
        taps(plan.memory.padded_row<float>(kTaps * std::max(bins, width))),
        first(plan.memory.padded_rows<float>(plan.rows, width)),
        second(plan.memory.padded_rows<float>(plan.rows, width)) {}

  LinearScratch linear;
  float* taps;                // one input of a convolution: three frames, end to end
  Rows<float> first, second;  // the results of the two
};

// out = gelu(convolution(input(i)))
void convolve(const Linear& convolution, RowSource input, size_t count, Rows<float> out,
              const LinearScratch& scratch, Worker& worker) {
  project_rows(convolution, input, count, out, scratch, worker);
  for (size_t i = 0; i < count; ++i) {
    if (!std::isnan(out[i][0])) worker.kernels.rows->gelu(Gelu::kErf, convolution.matrix.outputs, out[i]);
  }
}

// The frames at which some tokens need the first convolution: 2t - 1, 2t and 2t + 1 for token t. Neighbours
// share one of them.
struct FrameList {
  // Takes as many of `tokens` as `capacity` frames can serve.
  FrameList(std::span<const Token> tokens, size_t capacity) {
    for (; served < tokens.size() && count + kTaps <= capacity; ++served) {
      const auto [sample, t] = tokens[served];
      const bool shared =
          count > 0 && frames[count - 1].sample == sample && frames[count - 1].index + 1 == 2 * t;
      if (t > 0 && !shared) frames[count++] = {sample, 2 * t - 1};
      middles[served] = static_cast<uint8_t>(count);
      frames[count++] = {sample, 2 * t};
      frames[count++] = {sample, 2 * t + 1};
    }
  }

  std::array<Token, TokenTile::kMaxSize> frames;
  size_t count = 0;
  std::array<uint8_t, TokenTile::kMaxSize> middles;  // for each token, where frame 2t is among the frames
  size_t served = 0;
};

class SpectrogramStem final : public Stem {
 public:
  [[gnu::cold]] static const Stem* load(Loader& load, const schema::Model& file, Config& config) {
    const schema::MelInput& from = *file.input_as_MelInput();
    SpectrogramStem stem;
    config.input = InputKind::kMel;
    config.mel_bins = stem.bins_ = load.size(from.bins(), 1024, "the number of mel bins");
    stem.conv1_ = load_linear(load, *from.conv1(), config.width, kTaps * stem.bins_, "conv1");
    stem.conv2_ = load_linear(load, *from.conv2(), config.width, kTaps * config.width, "conv2");
    stem.positions_ = load_embeddings(load, from.positions(), config.width, "the position table");
    config.max_tokens = stem.positions_.count;
    config.mel_frames = stem.frames_ = 2 * config.max_tokens;
    return load.memory().object(stem);
  }

  [[gnu::cold]] Result<Extent> check_shapes(const Inputs& inputs) const override {
    ENC8_TRY(refuse_ids(inputs));
    ENC8_TRY(refuse_pos(inputs));
    const Shape& shape = inputs.src.shape;
    if (shape != Shape{shape[0], bins_, frames_}) {
      return fail(Code::kBadShape,
                  "src has shape {}; expected a log-mel spectrogram of shape (batch, {}, {})", shape, bins_,
                  frames_);
    }
    ENC8_TRY(check_filled("src", inputs.src));
    return Extent{shape[0], positions_.count};
  }

  Status check_values(const Inputs& inputs, const RowKernels& kernels) const override {
    return check_finite("src", inputs.src, inputs.src.values, kernels);
  }

  void embed(const Inputs& inputs, const Extent&, TokenTile tile, TokenRows<float> out,
             Worker& worker) const override {
    const size_t width = conv2_.matrix.outputs;
    const auto scratch = worker.scratch<Scratch>(bins_, width);
    const auto repeats = [&](size_t i) {
      return same_frames(inputs.src.values.data(), tile[i - 1], tile[i]);
    };
    for (size_t done = 0; done < tile.size();) {
      size_t fresh = 1;
      while (done + fresh < tile.size() && !repeats(done + fresh)) ++fresh;
      const FrameList list(tile.tokens.subspan(done, fresh), worker.tile_rows);
      const auto around_frame = [&](size_t i) {
        return gather_frames(inputs.src.values.data(), list.frames[i], scratch.taps);
      };
      convolve(conv1_, around_frame, list.count, scratch.first, scratch.linear, worker);

      const auto around_token = [&](size_t i) {
        const size_t first_tap = tile[done + i].index == 0 ? 1 : 0;
        std::fill_n(scratch.taps, first_tap * width, 0.0f);
        for (size_t tap = first_tap; tap < kTaps; ++tap) {
          std::copy_n(scratch.first[list.middles[i] + tap - 1], width, scratch.taps + tap * width);
        }
        return scratch.taps;
      };
      convolve(conv2_, around_token, list.served, scratch.second, scratch.linear, worker);

      for (size_t i = 0; i < list.served || (done < tile.size() && repeats(done)); ++i, ++done) {
        const float* result = scratch.second[std::min(i, list.served - 1)];
        float* x = out[tile[done]];
        worker.kernels.rows->add(result, positions_.rows[tile[done].index], width, x);
        worker.expect_finite(done, std::isfinite(x[0]));
      }
    }
  }

 private:
  // Whether two tokens read equal frames, and so get equal results from the convolutions. Whisper pads every
  // recording to 30 s with one frame over and over, which is most of a short one's input.
  bool same_frames(const float* spectrograms, Token a, Token b) const {
    constexpr size_t kReach = 2;  // token t reads the frames within this of frame 2t
    const auto inside = [&](Token token) {
      return token.index != 0 && 2 * size_t{token.index} + kReach < frames_;
    };
    const auto first_frame = [&](Token token, size_t bin) {
      return spectrograms + (token.sample * bins_ + bin) * frames_ + 2 * size_t{token.index} - kReach;
    };
    if (!inside(a) || !inside(b)) return false;
    for (size_t bin = 0; bin < bins_; ++bin) {
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are meant
      if (std::memcmp(first_frame(a, bin), first_frame(b, bin), (2 * kReach + 1) * sizeof(float)) != 0)
        return false;
    }
    return true;
  }

  // The three frames around `frame`, which are zero outside the spectrogram.
  const float* gather_frames(const float* spectrograms, Token frame, float* out) const {
    const float* middle = spectrograms + frame.sample * bins_ * frames_ + frame.index;
    const bool first = frame.index == 0, last = frame.index + 1 == frames_;
    for (size_t bin = 0, at = 0; bin < bins_; ++bin, at += frames_) {
      out[bin] = first ? 0 : *(middle + at - 1);
      out[bins_ + bin] = middle[at];
      out[2 * bins_ + bin] = last ? 0 : middle[at + 1];
    }
    return out;
  }

  size_t bins_ = 0, frames_ = 0;
  Linear conv1_, conv2_;
  Embeddings positions_;
};

void plan_scratch(const ScratchPlan& plan, const Config& config) {
  static_cast<void>(Scratch(plan, config.mel_bins, config.width));
}

}  // namespace

extern const StemType kSpectrogramStem = {SpectrogramStem::load, plan_scratch};

}  // namespace enc8::detail
