#include "checkpoint/formats.h"

#include <string_view>

#include "io/error.h"

namespace enc8::tools {
namespace {

struct Signature {
  size_t offset;
  std::string_view bytes;
  const char* description;
};

// What people take for a checkpoint. The weakest signatures come last.
constexpr Signature kOtherFiles[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the weights; fetch them with `git lfs pull`"},
    {4, "ENC8", "an enc8 model, which is already converted"},
    {4, "TFL3", "a TensorFlow Lite model"},
    {0, "GGUF", "a GGUF model"},
    {0, "\x89HDF", "an HDF5 file, as Keras and TensorFlow write"},
    {0, "\x93NUMPY", "a NumPy array"},
    {257, "ustar", "a tar archive; unpack it"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it"},
    {0, "<", "a web page, as a failed download leaves"},
    {0, "\x80", "a pickle that torch.save did not write"},
    {0, "\x08", "probably an ONNX model"},
};

const char* describe(std::string_view file) {
  if (file.empty()) return "empty";
  for (const Signature& signature : kOtherFiles) {
    if (signature.offset < file.size() && file.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.description;
    }
  }
  return "in an unknown format";
}

}  // namespace

Checkpoint read_weights(const std::shared_ptr<const Source>& source) {
  if (is_safetensors(source->bytes)) return read_safetensors(source);
  if (is_torch(source->bytes)) return read_torch(source);
  throw Error(source->name, " is not a safetensors or torch checkpoint: it is ",
              describe(as_text(source->bytes)));
}

}  // namespace enc8::tools
