#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "enc8/status.h"
#include "enc8/tensor.h"

namespace enc8 {

// The newest file format that this library reads.
inline constexpr uint32_t kFormatVersion = 2;

enum class Activation { kRelu, kGelu, kGeluTanh, kSilu };
enum class InputKind { kFeatures, kTokens, kPixels, kMel };
enum class HeadKind { kNone, kPooling, kClassifier, kDetector, kTokenClassifier, kQuestionAnswering };

// The positions that a model of features was trained with. Unless they are optional, a run needs `pos`.
enum class PositionKind { kOptional, kSine2d, kLearned2d };

// How a classifier's logits become scores. With sigmoid, any number of labels may hold at once.
enum class Scoring { kSoftmax, kSigmoid, kIdentity };

// What a model computes. Fields that do not apply to its input or head are zero.
struct Config {
  // Within these, no int32 sum can overflow.
  static constexpr size_t kMaxWidth = 16384;
  static constexpr size_t kMaxHidden = 32768;
  static constexpr size_t kMaxLayers = 1024;

  // The length of a row that a Session's head writes: an embedding or logits. 0 if it runs no head.
  size_t head_outputs() const {
    return head == HeadKind::kPooling ? embedding_size : head == HeadKind::kDetector ? 0 : labels;
  }

  size_t width = 0;
  size_t heads = 0;
  size_t hidden = 0;  // of the feed-forward block
  size_t layers = 0;
  Activation activation = Activation::kRelu;
  bool pre_norm = false;
  bool final_norm = false;
  float epsilon = 0;

  InputKind input = InputKind::kFeatures;
  size_t max_tokens = 0;  // pixels and spectrograms always make exactly this many
  size_t vocabulary = 0;
  size_t token_types = 0;
  size_t channels = 0;  // of an image; or the number of features, if the model projects them
  size_t image_height = 0;
  size_t image_width = 0;
  size_t patch_size = 0;
  size_t mel_bins = 0;
  size_t mel_frames = 0;

  HeadKind head = HeadKind::kNone;
  size_t labels = 0;
  Scoring scoring = Scoring::kSoftmax;

  size_t head_size = 0;
  PositionKind positions = PositionKind::kOptional;
  Layout layout = Layout::kDefault;  // of features, where the checkpoint states one
  int32_t padding_id = -1;           // what the tokenizer pads with; -1 if that is not known

  size_t queries = 0;        // the most objects that a detector finds in a photo
  size_t shortest_side = 0;  // a photo is resized to this, or less if its longer side would pass longest_side
  size_t longest_side = 0;

  size_t bits = 8;  // of the layers' weights: 8 or 7

  size_t embedding_size = 0;  // often the width, but Dense modules and several pooling modes change it
  size_t prompts = 0;

  bool gated = false;  // the feed-forward blocks are down(activation(gate(x)) * up(x))
  bool rms_norm = false;
  bool rotary = false;
  bool relative_bias = false;
  size_t window = 0;  // if not 0, some layers attend only to the tokens that are at most this far away

  size_t prefix_tokens = 0;  // class and register tokens, which the model puts before its input's
  // Whether a model of features projects them, or adds tokens or positions. It then takes no `pos`, and a run
  // must know the layout.
  bool feature_stage = false;
};

// A text that a model was trained to find before the user's, such as "query: ".
struct Prompt {
  std::string_view name, text;
  bool is_default = false;
};

// A verified view of a model file. It and the text that it returns are valid as long as the bytes are.
class Model {
 public:
  static constexpr size_t kAlignment = 8;
  static constexpr size_t kInPlaceAlignment = 64;

  // Checks the version, the checksum, the structure, and every size and value. Copies nothing. `bytes` must
  // start at a multiple of kAlignment, as memory from malloc, new or mmap does.
  static Result<Model> open(std::span<const std::byte> bytes);

  const Config& config() const { return config_; }
  std::span<const std::byte> bytes() const { return bytes_; }
  uint32_t format_version() const;
  std::string_view family() const;
  bool has_tokenizer() const;

  // Empty from config().labels on. Followed by a NUL, like all text from a model.
  std::string_view label(size_t index) const;

  // Empty from config().prompts on.
  Prompt prompt(size_t index) const;

  // The checkpoint's preprocessor_config.json, or nothing.
  std::string_view image_preparation() const;

 private:
  Model(std::span<const std::byte> bytes, const Config& config) : bytes_(bytes), config_(config) {}

  std::span<const std::byte> bytes_;
  Config config_;
};

}  // namespace enc8
