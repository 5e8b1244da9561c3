#pragma once

// The library's objects, with the memory that they live in, and errors as exceptions.

#include <memory>
#include <optional>

#include "enc8/detector.h"
#include "enc8/encoder.h"
#include "enc8/text_session.h"
#include "engine/flags.h"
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

// As require(), for a call that was given the contents of `file`.
inline void require_of(const Path& file, const Status& status) {
  if (!status) throw Error(file, ": ", status.message());
}

template <class T>
T require_of(const Path& file, Result<T> result) {
  require_of(file, result.status());
  return std::move(*result);
}

// Whether the model's head gives a row for each token, and not for each sample.
inline bool has_token_head(const Config& config) {
  return config.head == HeadKind::kTokenClassifier || config.head == HeadKind::kQuestionAnswering;
}

// Runs whichever head the model has.
inline Status run_head(Session& session, const Inputs& inputs, std::span<float> out) {
  if (has_token_head(session.config())) return session.classify_tokens(inputs, out);
  return session.config().head == HeadKind::kClassifier ? session.classify(inputs, out)
                                                        : session.embed(inputs, out);
}

// The refusal says what the model is for.
void require_head(const Config& config, HeadKind head);

// An arena's buffer. Pages that are never used are never resident.
class Buffer {
 public:
  explicit Buffer(size_t size);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  size_t size() const { return pages_.size(); }
  std::span<std::byte> bytes() const { return pages_; }
  Arena arena() const { return Arena(pages_); }

 private:
  std::span<std::byte> pages_;
};

struct OpenModel {
  // A mapping costs less, and processes share it. Only a copy survives the file being written to.
  enum class Bytes { kMapped, kCopied };

  explicit OpenModel(const Path& path, Bytes bytes = Bytes::kMapped);

  std::optional<MappedFile> file;
  std::optional<Buffer> copy;
  Model model;
};

// The refusal says what else the model takes.
Tokenizer tokenizer_of(const Model& model);

// What engines may share, so that several threads can use a model at once. An engine makes what is left out.
struct SharedParts {
  std::shared_ptr<const OpenModel> opened;
  std::shared_ptr<ThreadPool> pool;
};

// A model whose weights are read in place from its file's bytes, and the threads that run it.
class EngineBase {
 public:
  const Model& model() const { return parts_.opened->model; }
  const Config& config() const { return model().config(); }
  // As many as were asked for, but no more than the cores that this process may use.
  size_t threads() const { return threads_; }

 protected:
  EngineBase(const EngineFlags& flags, SharedParts parts);

  const Options& options() const { return options_; }
  Executor executor();
  // Memory for a new session, which ends any earlier one. The same pages serve again if they are enough.
  Arena scratch(size_t bytes);

 private:
  Options options_;
  size_t threads_;
  SharedParts parts_;
  std::optional<Buffer> scratch_;
};

class Engine : public EngineBase {
 public:
  explicit Engine(const EngineFlags& flags, SharedParts parts = {});

  const Encoder& encoder() const { return encoder_; }
  // Kept, since opening one verifies its whole vocabulary.
  const Tokenizer& tokenizer();

  // Each of these ends any earlier session.
  Session start_session(size_t batch, size_t tokens);
  // For so many texts of up to so many tokens, or the model's limit. It is the last one, if that will do.
  TextSession& text_session(size_t texts, size_t tokens);

 private:
  Buffer weights_;
  Encoder encoder_;
  std::optional<Tokenizer> tokenizer_;
  Limits text_limits_;
  std::optional<TextSession> text_session_;  // for those limits
};

class DetectorEngine : public EngineBase {
 public:
  explicit DetectorEngine(const EngineFlags& flags, SharedParts parts = {});

  const Detector& detector() const { return detector_; }

  // As EngineFlags::size.
  void set_size(size_t size);

  // A session with memory for the shape of this image, from the file `photo`. It ends any earlier one.
  DetectorSession& session_for(const Path& photo, const Image& image);

 private:
  Buffer weights_;
  Detector detector_;
  DetectorLimits limits_;
  std::optional<DetectorSession> session_;  // for those limits
};

// Returns the model, if it is a detector. Otherwise the refusal says what it is for.
const Model& require_detector(const Model& model);

}  // namespace enc8::tools
