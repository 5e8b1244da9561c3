#pragma once

// The library's objects, with the memory that they live in, and errors as exceptions.

#include <optional>

#include "cli/flags.h"
#include "enc8/encoder.h"
#include "enc8/text_session.h"
#include "io/error.h"
#include "io/mapped_file.h"
#include "io/output_file.h"

namespace enc8::tools {

inline constexpr FileKind kModelFile = {"an enc8 model", 4, "ENC8"};

inline void require(const Status& status) {
  if (!status) throw Error(status.message());
}

template <class T>
T require(Result<T> result) {
  require(result.status());
  return std::move(*result);
}

// The size of what the head gives for a sample: an embedding, or logits.
inline size_t head_outputs(const Config& config) {
  return config.head == HeadKind::kClassifier ? config.labels : config.width;
}

// Runs whichever head the model has.
inline Status run_head(Session& session, const Inputs& inputs, std::span<float> out) {
  return session.config().head == HeadKind::kClassifier ? session.classify(inputs, out)
                                                        : session.embed(inputs, out);
}

struct OpenModel {
  explicit OpenModel(const Path& path);

  MappedFile file;
  Model model;
};

// An arena's buffer. Pages that are never used are never resident.
class Buffer {
 public:
  explicit Buffer(size_t size);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Arena& arena() { return arena_; }

 private:
  std::span<std::byte> pages_;
  Arena arena_;
};

// A model whose weights are read in place, from its mapped file.
class Engine {
 public:
  explicit Engine(const EngineFlags& flags);

  const Model& model() const { return opened_.model; }
  const Config& config() const { return model().config(); }
  const Encoder& encoder() const { return encoder_; }
  // As many as were asked for, but no more than the cores that this process may use.
  size_t threads() const { return threads_; }

  // Each of these ends any earlier session.
  Session start_session(size_t batch, size_t tokens);
  TextSession start_text_session(size_t batch);

 private:
  Executor executor();

  Options options_;
  size_t threads_;
  OpenModel opened_;
  Buffer weights_;
  Encoder encoder_;
  std::optional<ThreadPool> pool_;
  std::optional<Buffer> scratch_;
};

}  // namespace enc8::tools
