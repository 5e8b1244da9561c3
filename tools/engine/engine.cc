#include "engine/engine.h"

#include <algorithm>

#include "io/bytes.h"
#include "io/system.h"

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

// A pool's threads spin while they wait, so any beyond the cores take time from those that have work.
size_t limit_to_cores(size_t threads) { return threads > 1 ? std::min(threads, usable_cores()) : threads; }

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

Buffer::~Buffer() { unmap_pages(pages_); }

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

void require_head(const Config& config, HeadKind head) {
  struct Words {
    const char *lack, *use;
  };
  // In the order of HeadKind.
  constexpr Words kWords[] = {
      {"has a head", "`enc8 run` gives its hidden states"},
      {"has no pooling head, which a sentence-transformers folder or `convert --pooling` gives",
       "`enc8 embed` gives its embeddings"},
      {"has no classification head for whole texts or images", "`enc8 classify` gives its labels"},
      {"is not a detector", "`enc8 detect` gives its boxes"},
      {"has no head for token classification", "`enc8 tag` gives its entities"},
      {"has no head for question answering", "`enc8 answer` gives its answers"}};
  if (config.head == head) return;
  throw Error("this model ", kWords[static_cast<size_t>(head)].lack, ": ",
              kWords[static_cast<size_t>(config.head)].use);
}

const Model& require_detector(const Model& model) {
  const Config& config = model.config();
  if (config.head != HeadKind::kDetector && config.positions != PositionKind::kOptional) {
    throw Error(
        "this model is not a detector, but its encoder alone: convert a checkpoint that has all of DETR, "
        "without --encoder-only");
  }
  require_head(config, HeadKind::kDetector);
  return model;
}

}  // namespace enc8::tools
