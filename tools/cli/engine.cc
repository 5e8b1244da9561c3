#include "cli/engine.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>

#include "io/bytes.h"

namespace enc8::tools {
namespace {

const Path& refuse_folder(const Path& path) {
  if (is_directory(path))
    throw Error(path, " is a folder; `enc8 convert` makes a model file from a checkpoint");
  return path;
}

Model open_model(const MappedFile& file, const Path& path) {
  // Verifying a model reads all of it. Any other file is refused at its first bytes, however large it is.
  if (kModelFile.matches(as_text(file.bytes()))) file.populate();
  const Result<Model> model = Model::open(file.bytes());
  if (!model) throw Error(path, ": ", model.status().message());
  return *model;
}

std::span<std::byte> map_pages(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  // Huge pages save faults and TLB misses. The system uses them only where one fits inside the mapping, so a
  // small buffer never pays for zeroing one.
  madvise(pages, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages), size};
}

// A pool's threads spin while they wait, so any beyond the cores take time from those that have work.
size_t limit_to_cores(size_t threads) {
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    threads = std::min(threads, static_cast<size_t>(CPU_COUNT(&allowed)));
  }
  // A container's share of CPU time is "QUOTA PERIOD", or "max PERIOD" if it has no limit.
  if (size_t quota = 0, period = 0;
      threads > 1 && std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    threads = std::clamp<size_t>((quota + period - 1) / period, 1, threads);
  }
  return threads;
}

Options in_place(Options options) {
  options.in_place = true;
  return options;
}

}  // namespace

Buffer::Buffer(size_t size) : pages_(map_pages(size)), arena_(pages_) {}

Buffer::~Buffer() { munmap(pages_.data(), pages_.size()); }

OpenModel::OpenModel(const Path& path) : file(refuse_folder(path)), model(open_model(file, path)) {}

Engine::Engine(const EngineFlags& flags)
    : options_(in_place(flags.options)),
      threads_(limit_to_cores(flags.threads)),
      opened_(flags.model),
      weights_(require(Encoder::bytes_needed(model(), options_))),
      encoder_(require(Encoder::prepare(model(), weights_.arena(), options_))) {}

Session Engine::start_session(size_t batch, size_t tokens) {
  const Limits limits = {batch, tokens, threads_};
  scratch_.emplace(require(Session::bytes_needed(model(), limits, options_)));
  return require(Session::create(encoder_, limits, scratch_->arena(), executor()));
}

TextSession Engine::start_text_session(size_t batch) {
  const Limits limits = {.batch = batch, .threads = threads_};
  scratch_.emplace(require(TextSession::bytes_needed(model(), limits, options_)));
  return require(TextSession::create(model(), encoder_, limits, scratch_->arena(), executor()));
}

Executor Engine::executor() {
  if (threads_ > 1 && !pool_) pool_ = require(ThreadPool::create(threads_));
  return pool_ ? pool_->executor() : Executor{};
}

}  // namespace enc8::tools
