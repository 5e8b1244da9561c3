#include "engine/engine.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "io/bytes.h"
#include "io/system.h"

namespace enc8::tools {
namespace {

const Path& refuse_folder(const Path& path) {
  if (is_directory(path))
    throw Error(path, " is a folder; `enc8 convert` makes a model file from a checkpoint");
  return path;
}

// Verifying a model reads all of it. Any other file is refused at its first bytes, however large it is.
std::span<const std::byte> read_in(std::optional<MappedFile>& file, std::optional<Buffer>& buffer,
                                   OpenModel::Bytes wanted) {
  const std::span<const std::byte> mapped = file->bytes();
  if (!kModelFile.matches(as_text(mapped))) return mapped;
  if (wanted == OpenModel::Bytes::kMapped) {
    file->populate();
    return mapped;
  }
  constexpr size_t kPartBytes = size_t{8} << 20;  // all that is in memory twice
  const std::span<std::byte> copy = buffer.emplace(mapped.size()).bytes();
  for (size_t done = 0; done < mapped.size(); done += kPartBytes) {
    const std::span<const std::byte> part = mapped.subspan(done, std::min(kPartBytes, mapped.size() - done));
    std::ranges::copy(part, &copy[done]);
    file->release(part);
  }
  file.reset();
  return copy;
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

OpenModel::OpenModel(const Path& path, Bytes bytes)
    : file(refuse_folder(path)), model(require_of(path, Model::open(read_in(file, copy, bytes)))) {}

Tokenizer tokenizer_of(const Model& model) {
  if (model.has_tokenizer()) return require(Tokenizer::open(model));
  const InputKind kind = model.config().input;
  throw Error("this model has no tokenizer, so it takes no text. Pass ",
              kind == InputKind::kPixels ? "--image, or " : "",
              kind == InputKind::kTokens ? "token ids" : "an array", " with --input");
}

EngineBase::EngineBase(const EngineFlags& flags, SharedParts parts)
    : options_(in_place(flags.options)), threads_(limit_to_cores(flags.threads)), parts_(std::move(parts)) {
  if (!parts_.opened) parts_.opened = std::make_shared<OpenModel>(flags.model);
}

Executor EngineBase::executor() {
  if (threads_ > 1 && !parts_.pool)
    parts_.pool = std::make_shared<ThreadPool>(require(ThreadPool::create(threads_)));
  return parts_.pool ? parts_.pool->executor() : Executor{};
}

Arena EngineBase::scratch(size_t bytes) {
  if (!scratch_ || scratch_->size() < bytes) scratch_.emplace(bytes);
  return scratch_->arena();
}

Engine::Engine(const EngineFlags& flags, SharedParts parts)
    : EngineBase(flags, std::move(parts)),
      weights_(require(Encoder::bytes_needed(model(), options()))),
      encoder_(prepare<Encoder>(model(), weights_.arena(), options())) {
  if (flags.size != 0) throw Error("--size is for a detector's images");
}

const Tokenizer& Engine::tokenizer() {
  if (!tokenizer_) tokenizer_ = tokenizer_of(model());
  return *tokenizer_;
}

Session Engine::start_session(size_t batch, size_t tokens) {
  text_session_.reset();
  const Limits limits = {batch, tokens, threads()};
  Arena arena = scratch(require(Session::bytes_needed(model(), limits, options())));
  return require(Session::create(encoder_, limits, arena, executor()));
}

// Enough short texts to fill several blocks of rows on every thread, and fewer as they get long. Sizes go in
// powers of two, so that a session serves many calls.
TextSession& Engine::text_session(size_t texts, size_t tokens) {
  const size_t most_texts = std::min<size_t>(32 * threads(), 256), most_rows = 256 * most_texts;
  tokens = std::min(std::bit_ceil(tokens), tokenizer().max_tokens());
  const size_t batch = std::clamp<size_t>(most_rows / tokens, 1, std::bit_ceil(std::min(texts, most_texts)));
  if (!text_session_ || text_limits_.batch < batch || text_limits_.tokens < tokens) {
    text_session_.reset();
    text_limits_ = {batch, tokens, threads()};
    Arena arena = scratch(require(TextSession::bytes_needed(model(), text_limits_, options())));
    text_session_ = require(TextSession::create(model(), encoder_, text_limits_, arena, executor()));
  }
  return *text_session_;
}

DetectorEngine::DetectorEngine(const EngineFlags& flags, SharedParts parts)
    : EngineBase(flags, std::move(parts)),
      weights_(require(Detector::bytes_needed(require_detector(model()), options()))),
      detector_(prepare<Detector>(model(), weights_.arena(), options())),
      limits_{.size = flags.size, .threads = threads()} {}

void DetectorEngine::set_size(size_t size) {
  if (std::exchange(limits_.size, size) != size) session_.reset();
}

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
        "without --encoder-only. If the report of `convert` calls its dilation ambiguous, pass --dc5 or "
        "--no-dc5");
  }
  require_head(config, HeadKind::kDetector);
  return model;
}

}  // namespace enc8::tools
