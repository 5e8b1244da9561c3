// Heap and stack. This program replaces glibc's malloc and watches a stack, so it is not built under
// sanitizers or for Windows.

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <functional>

#include "enc8/detector.h"
#include "enc8/positions.h"
#include "enc8/text_session.h"
#include "io/system.h"
#include "reference/reference.h"
#include "support/detectors.h"
#include "support/models.h"
#include "support/runner.h"
#include "support/spans.h"

namespace {
std::atomic<size_t> allocations;  // on every thread; operator new comes through malloc
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, performance-no-int-to-ptr)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

void* malloc(size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* calloc(size_t count, size_t size) noexcept { return ++allocations, __libc_calloc(count, size); }
void* realloc(void* old, size_t size) noexcept { return ++allocations, __libc_realloc(old, size); }
void* memalign(size_t alignment, size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }
int posix_memalign(void** out, size_t alignment, size_t size) noexcept {
  return (*out = memalign(alignment, size)) ? 0 : ENOMEM;
}

void* mmap64(void* address, size_t size, int protection, int flags, int file, off64_t offset) noexcept {
  ++allocations;
#ifdef SYS_mmap2
  return reinterpret_cast<void*>(
      syscall(SYS_mmap2, address, size, protection, flags, file, static_cast<long>(offset / 4096)));
#else
  return reinterpret_cast<void*>(syscall(SYS_mmap, address, size, protection, flags, file, offset));
#endif
}
void* mmap(void* address, size_t size, int protection, int flags, int file, long offset) noexcept {
  return mmap64(address, size, protection, flags, file, offset);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, performance-no-int-to-ptr)

namespace enc8::testing {
namespace {

template <class Work>
size_t allocations_in(const Work& work) {
  const size_t before = allocations;
  work();
  return allocations - before;
}

TEST_CASE("The counter sees the heap, and mappings") {
  CHECK(allocations_in([] { Catch::Benchmark::deoptimize_value(std::vector<int>(100)); }) == 1);
  CHECK(allocations_in([] { tools::unmap_pages(tools::map_pages(1)); }) == 1);
}

TEST_CASE("Nothing allocates from open through run, with any family, mask or head") {
  const std::string name = GENERATE(from_range(kFixtures));
  const Converted converted = fixture(name);
  const Config& config = converted.source.config;
  const ThreadPool pool = value_of(ThreadPool::create(2));
  const ArenaSizes sizes = value_of(portable_arena_sizes(value_of(Model::open(converted.file.bytes())),
                                                         limits_for(converted, 2), true, false));
  std::vector<std::byte> buffer(sizes.weights + sizes.scratch);

  for (auto& [title, data] : fixture_cases(name)) {
    Case& example = data;
    const Inputs inputs = example.inputs();
    std::vector<float> out(example["expected"].size()), head(example.arrays["head"].values.size());
    for (const Isa isa : supported_isas()) {
      CAPTURE(name, title, isa_name(isa));
      bool ok = false;
      CHECK(allocations_in([&] {
              Arena arena(buffer);
              const Result<Model> model = Model::open(converted.file.bytes());
              const Result<Encoder> encoder = Encoder::prepare(*model, arena, {isa});
              Result<Session> session = Session::create(
                  *encoder, limits_for(converted, isa == best_isa() ? 2 : 1), arena, pool.executor());
              ok = session->run(inputs, out) &&
                   (config.head != HeadKind::kPooling || session->embed(inputs, head)) &&
                   (config.head != HeadKind::kClassifier || session->classify(inputs, head));
            }) == 0);
      CHECK(ok);
    }
  }
}

TEST_CASE("Lengths 1, 7, the limit, 1 again and one past the limit allocate nothing") {
  const Converted converted = fixture("odd-gelu-tanh");
  const ThreadPool pool = value_of(ThreadPool::create(2));
  Runner runner(converted.file.bytes(), {1, 70, 2}, {}, pool.executor());
  for (const size_t tokens : {1, 7, 70, 1, 71}) {
    const std::vector<float> src = Random().normal(tokens * 21);
    const Inputs inputs = {.src = {src, {tokens, 1, 21}}};
    std::vector<float> out(src.size());
    Status status;
    CHECK(allocations_in([&] { status = runner.session.run(inputs, out); }) == 0);
    if (tokens == 71) {
      check_fails(status, Code::kOverLimit, "71 tokens");
    } else {
      check_close(out, tools::run_reference(converted.source, inputs).output, 21);
    }
  }
}

TEST_CASE("Entities and answers from many windows allocate nothing") {
  const Converted tagger = spans_fixture("tagger"), answerer = spans_fixture("answerer");
  std::vector<std::byte> buffer(size_t{4} << 20);
  std::string text;
  while (text.size() < 2000) text += "Ann met Lee in New York, ";
  const auto session_for = [&](const Converted& converted) {
    Arena arena(buffer);
    const Result<Model> model = Model::open(converted.file.bytes());
    const Result<Encoder> encoder = Encoder::prepare(*model, arena);
    return *TextSession::create(*model, *encoder, {.batch = 2}, arena);
  };
  size_t entities = 0;
  Answer answer;
  bool ok = false;
  CHECK(allocations_in([&] {
          ok = session_for(tagger).tag(text, [&](const Entity&) { ++entities; }) &&
               session_for(answerer).answer("met", text, {&answer, 1});
        }) == 0);
  CHECK((ok && entities == 240 && answer.end > answer.start));
}

TEST_CASE("The tokenizer and the sine positions allocate nothing") {
  const Converted converted = fixture("sentence");
  const Model model = value_of(Model::open(converted.file.bytes()));
  std::array<int32_t, 24> ids = {};
  std::array<float, 48> pos = {};
  bool ok = false;
  CHECK(allocations_in([&] {
          ok = Tokenizer::open(model)->encode("The CÂT sat 猫", ids) &&
               sine_positions_2d({1, 2, 3, 8}, {}, pos);
        }) == 0);
  CHECK(ok);
}

TEST_CASE("Nothing allocates from texts to embeddings, or from photos to boxes") {
  const Converted text = fixture("sentence");
  const tools::ModelFile detr = tools::convert(import_detector("bottleneck"));
  const ThreadPool pool = value_of(ThreadPool::create(2));
  std::vector<std::byte> buffer(size_t{8} << 20);
  std::vector<float> embeddings(3 * text.source.config.width);
  const std::vector<uint8_t> grey(size_t{50} * 70, 90);
  bool ok = false;
  CHECK(allocations_in([&] {
          Arena arena(buffer);
          const Result<Model> sentences = Model::open(text.file.bytes()), photos = Model::open(detr.bytes());
          const Result<Encoder> encoder = Encoder::prepare(*sentences, arena);
          const Result<Detector> detector = Detector::prepare(*photos, arena);
          Result<TextSession> reader =
              TextSession::create(*sentences, *encoder, {2, 0, 2}, arena, pool.executor());
          Result<DetectorSession> viewer =
              DetectorSession::create(*detector, {.threads = 2}, arena, pool.executor());
          ok = reader->embed({"The cats sat.", "", "A mat"}, embeddings) &&
               viewer->detect({grey, 50, 70, PixelFormat::kGrey}, 0) &&
               viewer->detect({grey, 350, 10, PixelFormat::kGrey}, 0);
        }) == 0);
  CHECK(ok);
}

// Runs `work` on a painted stack, and finds the lowest byte that changed.
size_t stack_used_by(const std::function<void()>& work) {
  struct Call {
    const std::function<void()>& work;
    const void* top;
  } call = {work, nullptr};
  const Guarded<std::byte> stack(size_t{1} << 20, 4096);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.span().size());
  pthread_t thread = {};
  const auto start = [](void* argument) -> void* {
    static_cast<Call*>(argument)->top = __builtin_frame_address(0);
    static_cast<Call*>(argument)->work();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, start, &call) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return static_cast<const std::byte*>(call.top) -
         &*std::ranges::find_if(stack.span(), [](std::byte b) { return b != std::byte{0xff}; });
}

TEST_CASE("A run uses at most 16 KB of stack") {
  size_t deepest = 0;
  for (const std::string& name : kFixtures) {
    const Converted converted = fixture(name);
    for (auto& [title, example] : fixture_cases(name)) {
      const Inputs inputs = example.inputs();
      std::vector<float> out(example["expected"].size());
      for (const Isa isa : supported_isas()) {
        Runner runner(converted.file.bytes(), limits_for(converted), {isa});
        Status status;
        deepest = std::max(deepest, stack_used_by([&] { status = runner.session.run(inputs, out); }));
        require_ok(status);
      }
    }
  }
  const tools::ModelFile detr = tools::convert(import_detector("bottleneck"));
  const Pixels photo = detector_cases("bottleneck").front().photo;
  std::vector<std::byte> buffer(size_t{8} << 20);
  Arena arena(buffer);
  const Detector detector = value_of(Detector::prepare(value_of(Model::open(detr.bytes())), arena));
  DetectorSession session = value_of(DetectorSession::create(detector, {}, arena));
  deepest = std::max(deepest, stack_used_by([&] { static_cast<void>(session.detect(photo.image())); }));

  CAPTURE(deepest);
  CHECK(deepest > 1000);
  CHECK(deepest <= 16000);
}

}  // namespace
}  // namespace enc8::testing
