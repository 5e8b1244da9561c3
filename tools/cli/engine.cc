#include "cli/engine.h"

#include <sys/mman.h>

#include "base/sizes.h"

namespace enc8::tools {
namespace {

const Path& refuse_folder(const Path& path) {
  if (is_directory(path))
    throw Error(path, " is a folder; `enc8 convert` makes a model file from a checkpoint");
  return path;
}

Model open_model(const MappedFile& file, const Path& path) {
  const Result<Model> model = Model::open(file.bytes());
  if (!model) throw Error(path, ": ", model.status().message());
  return *model;
}

// Huge pages, where the system grants them, make `prepare` and runs faster.
std::byte* allocate_pages(size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  size = detail::round_up(size, kHugePage);
  void* pages = std::aligned_alloc(kHugePage, size);
  if (!pages) throw std::bad_alloc();
  madvise(pages, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(pages);
}

}  // namespace

Buffer::Buffer(size_t size) : bytes_(allocate_pages(size), std::free), arena_({bytes_.get(), size}) {}

OpenModel::OpenModel(const Path& path) : file(refuse_folder(path)), model(open_model(file, path)) {}

Engine::Engine(const EngineFlags& flags)
    : flags_(flags),
      opened_(flags.model),
      weights_(require(Encoder::bytes_needed(model(), flags.options))),
      encoder_(require(Encoder::prepare(model(), weights_.arena(), flags.options))) {
  opened_.file.release(opened_.file.bytes());
}

Session& Engine::start_session(size_t batch, size_t tokens) {
  const Limits limits = {batch, tokens, flags_.threads};
  scratch_.emplace(require(Session::bytes_needed(model(), limits, flags_.options)));
  if (limits.threads > 1 && !pool_) pool_ = require(ThreadPool::create(limits.threads));
  return session_.emplace(
      require(Session::create(encoder_, limits, scratch_->arena(), pool_ ? pool_->executor() : Executor{})));
}

}  // namespace enc8::tools
