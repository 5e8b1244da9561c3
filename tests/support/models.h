#pragma once

// Checkpoints and cases for tests: PyTorch's own from tests/data, and random ones of any size.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "convert/convert.h"
#include "enc8/encoder.h"
#include "import/import.h"
#include "support/random.h"
#include "support/word_path.h"

namespace enc8::testing {

struct Array {
  std::vector<size_t> shape;
  std::vector<float> values;
};
using Arrays = std::map<std::string, Array>;

Arrays read_arrays(const std::filesystem::path& checkpoint);
void write_safetensors(const std::filesystem::path& path, const Arrays& arrays);

// Inputs and outputs by name, as tests/scripts/make_encoders.py spells them.
class Case {
 public:
  // Views that are valid until `arrays` changes or this is called again.
  Inputs inputs();
  const std::vector<float>& operator[](const std::string& name) const { return arrays.at(name).values; }

  Arrays arrays;

 private:
  template <class T>
  Tensor<T> tensor(const std::string& name, std::map<std::string, std::vector<T>>& store);

  std::map<std::string, std::vector<float>> floats_;
  std::map<std::string, std::vector<int32_t>> integers_;
  std::map<std::string, std::vector<uint8_t>> flags_;
};

std::map<std::string, Case> read_cases(const std::filesystem::path& file);

inline const std::vector<std::string> kFixtures = {
    "post-relu",  "pre-gelu", "odd-gelu-tanh", "detr",         "sentence",   "bert",
    "distilbert", "roberta",  "vit",           "whisper",      "modernbert", "modernbert-biased",
    "mpnet",      "t5",       "t5-gated-gelu", "t5-gated-relu"};

WordPath fixture_folder(const std::string& name);
tools::ImportFlags fixture_flags(const std::string& name);
std::map<std::string, Case> fixture_cases(const std::string& name);

// A checkpoint, and its conversion.
struct Converted {
  explicit Converted(tools::FloatModel opened, size_t bits = 8)
      : source(std::move(opened)), file(tools::convert(source, {.bits = bits})) {}

  tools::FloatModel source;
  tools::ModelFile file;
};

Converted fixture(const std::string& name, size_t bits = 8);

// Limits that take every case of a fixture.
inline Limits limits_for(const Converted& model, size_t threads = 1) {
  return {4, model.source.config.max_tokens != 0 ? 0 : size_t{70}, threads};
}

// An nn.TransformerEncoder's weights. Of `config`, only the layer's settings count.
Arrays random_weights(const Config& config, Random& random);
Converted convert_weights(const Config& config, const Arrays& weights, size_t bits = 8);

}  // namespace enc8::testing
