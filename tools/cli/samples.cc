#include "cli/samples.h"

#include <algorithm>

#include "cli/text_lines.h"
#include "engine/images.h"
#include "engine/input_arrays.h"

namespace enc8::tools {
namespace {

class Images : public Samples {
 public:
  Images(const Model& model, const std::vector<Path>& paths)
      : preparation_(preparation_of(model)), paths_(paths), tokens_(model.config().max_tokens) {}

  size_t size() const override { return paths_.size(); }
  size_t tokens() const override { return tokens_; }
  size_t batch_size(size_t) const override { return 1; }  // so that a bad one costs no other its result

  Inputs read(size_t first, size_t) override {
    try {
      pixels_ = load_prepared(paths_[first], preparation_);
    } catch (const Error& error) {
      throw BadImage(error.what());
    }
    return {.src = {pixels_, {1, 3, preparation_.output.height, preparation_.output.width}}};
  }

 private:
  Preparation preparation_;
  const std::vector<Path>& paths_;
  size_t tokens_;
  std::vector<float> pixels_;
};

// Lines as ids, all padded to the longest, as Hugging Face's `padding=True` gives them. This is for comparing
// hidden states; answers come from a TextSession.
class PaddedLines : public Samples {
 public:
  PaddedLines(const Model& model, const TextFlags& flags)
      : lines_(model, flags), typed_(model.config().token_types > 1) {
    for (size_t line = 0; line < size(); ++line)
      longest_ = std::max(longest_, lines_.tokenize(line).ids.size());
  }

  size_t size() const override { return lines_.size(); }
  size_t tokens() const override { return longest_; }

  Inputs read(size_t first, size_t count) override {
    const Shape shape = {count, longest_};
    ids_.assign(shape.count(), lines_.padding_id());
    types_.assign(shape.count(), 0);
    kept_.assign(shape.count(), 0);
    for (size_t i = 0; i < count; ++i) {
      const auto [ids, types] = lines_.tokenize(first + i);
      std::ranges::copy(ids, &ids_[i * longest_]);
      std::ranges::copy(types, &types_[i * longest_]);
      std::fill_n(&kept_[i * longest_], ids.size(), 1);
    }
    Inputs inputs = {
        .ids = {ids_, shape}, .attention_mask = {kept_, shape}, .prompt_tokens = lines_.prompt_tokens()};
    if (typed_) inputs.token_types = {types_, shape};
    return inputs;
  }

 private:
  TextLines lines_;
  bool typed_;
  size_t longest_ = 1;
  std::vector<int32_t> ids_, types_;
  std::vector<uint8_t> kept_;
};

}  // namespace

std::unique_ptr<Samples> open_samples(const Engine& engine, const Flags& flags) {
  if (!flags.texts.file.empty()) return std::make_unique<PaddedLines>(engine.model(), flags.texts);
  if (!flags.images.empty()) return std::make_unique<Images>(engine.model(), flags.images);
  return std::make_unique<InputArrays>(flags.arrays, engine.encoder());
}

std::vector<Path> files_read(const Flags& flags) {
  std::vector<Path> files = flags.mapped_files();
  files.insert(files.end(), {flags.texts.file, flags.texts.pair_file});
  files.insert(files.end(), flags.images.begin(), flags.images.end());
  return files;
}

}  // namespace enc8::tools
