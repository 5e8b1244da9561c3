#pragma once

// The library's objects, with the memory that they live in, and errors as exceptions.

#include <cstdlib>
#include <memory>
#include <optional>

#include "cli/commands.h"
#include "enc8/encoder.h"
#include "io/error.h"
#include "io/mapped_file.h"

namespace enc8::tools {

inline void require(const Status& status) {
  if (!status) throw Error(status.message());
}

template <class T>
T require(Result<T> result) {
  require(result.status());
  return std::move(*result);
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

  Arena& arena() { return arena_; }

 private:
  std::unique_ptr<std::byte, decltype(&std::free)> bytes_;
  Arena arena_;
};

class Engine {
 public:
  explicit Engine(const EngineFlags& flags);

  const Model& model() const { return opened_.model; }
  const Config& config() const { return model().config(); }
  const Encoder& encoder() const { return encoder_; }

  // Ends any earlier session.
  Session& start_session(size_t batch, size_t tokens);

 private:
  EngineFlags flags_;
  OpenModel opened_;
  Buffer weights_;
  Encoder encoder_;
  std::optional<ThreadPool> pool_;
  std::optional<Buffer> scratch_;
  std::optional<Session> session_;
};

}  // namespace enc8::tools
