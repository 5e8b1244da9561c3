#pragma once

// The enc8 program, called in this process with a scratch folder for its files.

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "import/float_model.h"
#include "io/scratch.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

inline const std::string kTexts =
    "The cats sat on a mat.\n\nbad dog\na zebra ran\n";  // those of the fixtures

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// The array with its first two axes exchanged.
Array transposed(const Array& array);
// The array `count` times over, along its first axis.
Array tiled(const Array& array, size_t count);

struct Program {
  // Returns the exit code, and fills `out` and `errors`.
  int call(const Words& words);
  const std::string& succeed(const Words& words);
  nlohmann::json json_from(const Words& words);
  // Checks the exit code and the message, and that no result was printed.
  void fail(const Words& words, int code, const std::string& text);

  // A fixture's model file. With `edit`, that of a checkpoint that differs from the fixture in that way.
  std::string convert(const std::string& name, const Words& flags = {});
  std::string convert_edited(const std::string& name, const std::function<void(tools::FloatModel&)>& edit);

  // As NumPy's type `descr`, whose values are of type T.
  template <class T = float>
  std::string save(const std::string& name, const Array& array, const std::string& descr = "<f4") const {
    const std::vector<T> values(array.values.begin(), array.values.end());
    return save_bytes(name, array.shape, descr, std::as_bytes(std::span(values)));
  }
  std::string save_bytes(const std::string& name, const std::vector<size_t>& shape, const std::string& descr,
                         std::span<const std::byte> bytes) const;

  std::vector<float> result() const;  // what `output` holds

  Scratch folder;
  std::string output = folder / "out.npy";
  std::string out, errors;
};

// DETR's encoder, with two grids of 4 x 5 features, batch first.
struct Detr : Program {
  Words with(Words words) const {
    words.insert(words.begin() + 1, {model, "--input", src, "--batch-first"});
    return words;
  }

  std::string model = convert("detr");
  Case example = fixture_cases("detr")["grid"];
  std::string src = save("src.npy", example.arrays["src"]);
  std::string pos = save<double>("pos.npy", example.arrays["pos"], "<f8");
  std::string padding = save<uint8_t>("padding.npy", example.arrays["key_padding_flags"], "|b1");
};

// The settings of the fixture "post-relu", an nn.TransformerEncoder without a config.
inline const Words kPostRelu = {"--heads", "4", "--norm", "post", "--activation", "relu"};

}  // namespace enc8::testing
