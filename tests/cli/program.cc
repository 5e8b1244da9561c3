#include "cli/program.h"

#include <sstream>

#include "cli/commands.h"
#include "io/bytes.h"
#include "io/npy.h"
#include "io/npy_header.h"

namespace enc8::testing {

Array transposed(const Array& array) {
  const size_t rows = array.shape[0], columns = array.shape[1], depth = array.values.size() / rows / columns;
  Array result = array;
  std::swap(result.shape[0], result.shape[1]);
  for (size_t i = 0; i < rows * columns; ++i) {
    std::copy_n(&array.values[i * depth], depth, &result.values[(i % columns * rows + i / columns) * depth]);
  }
  return result;
}

Array tiled(const Array& array, size_t count) {
  Array result = {array.shape};
  result.shape[0] *= count;
  while (count-- > 0) result.values.insert(result.values.end(), array.values.begin(), array.values.end());
  return result;
}

int Program::call(const Words& words) {
  std::ostringstream out_stream, error_stream;
  const int code = tools::run_program(words, out_stream, error_stream);
  out = out_stream.str();
  errors = error_stream.str();
  return code;
}

const std::string& Program::succeed(const Words& words) {
  const int code = call(words);
  CAPTURE(words, out, errors);
  REQUIRE(code == 0);
  return out;
}

nlohmann::json Program::json_from(const Words& words) {
  return nlohmann::json::parse(succeed(words + Words{"--json"}));
}

void Program::fail(const Words& words, int code, const std::string& text) {
  CAPTURE(words);
  CHECK(call(words) == code);
  CHECK_THAT(errors, ContainsSubstring(text));
  CHECK(out.empty());
}

std::string Program::convert(const std::string& name, const Words& flags) {
  std::string model = folder / (name + ".enc8");
  succeed(Words{"convert", fixture_folder(name), "-o", model} + flags);
  return model;
}

std::string Program::convert_edited(const std::string& name,
                                    const std::function<void(tools::FloatModel&)>& edit) {
  tools::FloatModel source = tools::import_model(fixture_folder(name), fixture_flags(name));
  edit(source);
  return folder.write(name + "-edited.enc8", tools::as_text(Converted(std::move(source)).file.bytes()));
}

std::string Program::save_bytes(const std::string& name, const std::vector<size_t>& shape,
                                const std::string& descr, std::span<const std::byte> bytes) const {
  return folder.write(
      name, tools::NpyHeader{.descr = descr, .shape = shape}.encode().append(tools::as_text(bytes)));
}

std::vector<float> Program::result() const { return tools::NpyArray::read(output).floats(); }

}  // namespace enc8::testing
