#include "engine/engine.h"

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
  return require_of(path, Model::open(file.bytes()));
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

template <class Network>
Network prepare(const Model& model, Arena arena, const Options& options) {
  return require(Network::prepare(model, arena, options));
}

}  // namespace

Buffer::Buffer(size_t size) : pages_(map_pages(size)) {}

Buffer::~Buffer() { munmap(pages_.data(), pages_.size()); }

OpenModel::OpenModel(const Path& path) : file(refuse_folder(path)), model(open_model(file, path)) {}

EngineBase::EngineBase(const EngineFlags& flags)
    : options_(in_place(flags.options)), threads_(limit_to_cores(flags.threads)), opened_(flags.model) {}

Executor EngineBase::executor() {
  if (threads_ > 1 && !pool_) pool_ = require(ThreadPool::create(threads_));
  return pool_ ? pool_->executor() : Executor{};
}

Arena EngineBase::scratch(size_t bytes) {
  if (!scratch_ || scratch_->size() < bytes) scratch_.emplace(bytes);
  return scratch_->arena();
}

Engine::Engine(const EngineFlags& flags)
    : EngineBase(flags),
      weights_(require(Encoder::bytes_needed(model(), options()))),
      encoder_(prepare<Encoder>(model(), weights_.arena(), options())) {
  if (flags.size != 0) throw Error("--size is for a detector's images");
}

Session Engine::start_session(size_t batch, size_t tokens) {
  const Limits limits = {batch, tokens, threads()};
  Arena arena = scratch(require(Session::bytes_needed(model(), limits, options())));
  return require(Session::create(encoder_, limits, arena, executor()));
}

TextSession Engine::start_text_session(size_t batch) {
  const Limits limits = {.batch = batch, .threads = threads()};
  Arena arena = scratch(require(TextSession::bytes_needed(model(), limits, options())));
  return require(TextSession::create(model(), encoder_, limits, arena, executor()));
}

DetectorEngine::DetectorEngine(const EngineFlags& flags)
    : EngineBase(flags),
      weights_(require(Detector::bytes_needed(require_detector(model()), options()))),
      detector_(prepare<Detector>(model(), weights_.arena(), options())),
      limits_{.size = flags.size, .threads = threads()} {}

DetectorSession& DetectorEngine::session_for(const Path& photo, const Image& image) {
  if (!session_ || limits_.width != image.width || limits_.height != image.height) {
    session_.reset();
    limits_.width = image.width;
    limits_.height = image.height;
    Arena arena = scratch(require_of(photo, DetectorSession::bytes_needed(model(), limits_, options())));
    session_ = require(DetectorSession::create(detector_, limits_, arena, executor()));
  }
  return *session_;
}

const Model& require_detector(const Model& model) {
  const Config& config = model.config();
  if (config.head == HeadKind::kDetector) return model;
  constexpr const char* kRefusal = "this model is not a detector";
  if (config.positions != PositionKind::kOptional) {
    throw Error(kRefusal,
                ", but its encoder alone: convert a checkpoint that has all of DETR, without --encoder-only");
  }
  if (config.head == HeadKind::kClassifier) throw Error(kRefusal, ": `enc8 classify` gives its labels");
  if (config.head == HeadKind::kPooling) throw Error(kRefusal, ": `enc8 embed` gives its embeddings");
  throw Error(kRefusal, ": `enc8 run` gives its hidden states");
}

}  // namespace enc8::tools
