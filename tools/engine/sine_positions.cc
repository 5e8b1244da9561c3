#include "engine/sine_positions.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "enc8/positions.h"
#include "engine/engine.h"
#include "engine/padding.h"

namespace enc8::tools {
namespace {

// Whether these ascending cells fill a rectangle in a grid of this width.
bool is_rectangle(const std::vector<size_t>& cells, size_t width) {
  if (cells.empty()) return true;
  const auto column = [width](size_t cell) { return cell % width; };
  const auto [left, right] = std::ranges::minmax(cells, {}, column);
  return (cells.back() / width - cells.front() / width + 1) * (column(right) - column(left) + 1) ==
         cells.size();
}

}  // namespace

std::string sine_spelling_fault(const std::string& spelling) {
  static const std::regex kSpellings("1d(-input|-layers)?|[0-9]{1,7}x[0-9]{1,7}");
  return std::regex_match(spelling, kSpellings) ? ""
                                                : "expected HxW, such as 25x29, or 1d-input or 1d-layers";
}

SinePositions::SinePositions(const std::string& spelling, const Config& config, size_t tokens, Layout layout)
    : spelling_(spelling), tokens_(tokens), channels_(config.width) {
  if (const std::string fault = sine_spelling_fault(spelling); !fault.empty())
    throw Error("--sine-pos: ", fault);
  if (config.input != InputKind::kFeatures || config.feature_stage)
    throw Error("this model has positions of its own; drop --sine-pos");
  if (config.positions == PositionKind::kLearned2d) {
    throw Error(
        "this model was trained with learned positions, which --sine-pos cannot make; pass them with --pos");
  }

  if (spelling.starts_with("1d")) {
    if (config.positions == PositionKind::kSine2d) {
      throw Error("this model was trained with 2-D positions; give its grid as --sine-pos HxW, not ",
                  spelling);
    }
    if (spelling == "1d") {
      throw Error(
          "--sine-pos 1d is ambiguous. Use 1d-input if the model was trained on x + positions, as is usual "
          "with "
          "nn.TransformerEncoder, or 1d-layers if every layer adds them to its queries and keys, as in DETR");
    }
    kind_ = spelling == "1d-input" ? Kind::kAddedToInput : Kind::kInEveryLayer;
    values_.resize(tokens * channels_);
    require(sine_positions_1d(tokens, channels_, values_));
    return;
  }

  char times = 0;
  std::istringstream(spelling) >> grid_height_ >> times >> grid_width_;
  if (Shape{grid_height_, grid_width_}.count() != tokens) {
    throw Error("--sine-pos ", spelling, " does not make the ", tokens, " tokens of the input, read as ",
                layout == Layout::kBatchFirst ? "(batch, tokens, width); see --sequence-first"
                                              : "(tokens, batch, width); see --batch-first");
  }
}

void SinePositions::apply(Inputs& inputs, size_t first_sample) {
  const bool batch_first = inputs.layout == Layout::kBatchFirst;
  const size_t batch = inputs.src.shape[batch_first ? 0 : 1];
  switch (kind_) {
    case Kind::kGrid:
      values_.resize(inputs.src.values.size());
      require(sine_positions_2d({batch, grid_height_, grid_width_, channels_}, inputs, values_));
      check_grid_against(inputs, batch, first_sample);
      inputs.pos = {values_, inputs.src.shape};
      break;
    case Kind::kInEveryLayer:
      inputs.pos = {values_, batch_first ? Shape{1, tokens_, channels_} : Shape{tokens_, 1, channels_}};
      break;
    case Kind::kAddedToInput:
      sums_.assign(inputs.src.values.begin(), inputs.src.values.end());
      inputs.src.values = sums_;
      for (size_t row = 0; row < batch * tokens_; ++row) {
        const size_t token = batch_first ? row % tokens_ : row / batch;
        for (size_t i = 0; i < channels_; ++i) sums_[row * channels_ + i] += values_[token * channels_ + i];
      }
      break;
  }
}

// Padding an image leaves a rectangle of it. If the unpadded cells are one only in some other grid, that is
// the grid that they came from. A mask of no such shape says nothing.
void SinePositions::check_grid_against(const Inputs& inputs, size_t batch, size_t first_sample) const {
  const std::vector<bool> padded = padded_rows(inputs, batch, tokens_);
  const bool batch_first = inputs.layout == Layout::kBatchFirst;
  for (size_t sample = 0; sample < batch; ++sample) {
    std::vector<size_t> cells;
    for (size_t token = 0; token < tokens_; ++token) {
      if (!padded[batch_first ? sample * tokens_ + token : token * batch + sample]) cells.push_back(token);
    }
    if (is_rectangle(cells, grid_width_)) continue;
    std::ostringstream others;
    for (size_t width = 2; width < tokens_; ++width) {
      if (tokens_ % width != 0 || !is_rectangle(cells, width)) continue;
      others << (others.tellp() == 0 ? "" : " or ") << tokens_ / width << 'x' << width;
    }
    if (others.tellp() == 0) continue;
    throw Error("--sine-pos ", spelling_, " contradicts the padding of sample ", first_sample + sample,
                ", which shows a grid of ", others.str(), " (height x width)");
  }
}

}  // namespace enc8::tools
