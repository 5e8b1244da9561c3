// An app that has its own XNNPACK, pthreadpool and FlatBuffers, in Debian's versions, and uses them around
// enc8.

#include <dlfcn.h>
#include <enc8/encoder.h>
#include <enc8/tokenizer.h>
#include <flatbuffers/flatbuffers.h>
#include <pthreadpool.h>
#include <xnnpack.h>

#include <array>
#include <string>
#include <vector>

#include "fixture.h"

// Debian's libraries are shared ones. These stand for static ones, which define the very names that enc8
// uses.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void xnn_qd8_f32_qc8w_gemm_minmax_ukernel_4x4__scalar() {
  expect(false, "enc8 called the app's XNNPACK");
}
extern "C" void utf8proc_get_property() { expect(false, "enc8 called the app's utf8proc"); }

namespace {

void use_own_xnnpack() {
  expect(dlsym(RTLD_NEXT, "pthreadpool_create") == reinterpret_cast<void*>(pthreadpool_create),
         "the app got enc8's pthreadpool");
  pthreadpool_t pool = pthreadpool_create(2);
  std::array<float, 16> values = {3};
  xnn_operator_t square = nullptr;
  expect(xnn_initialize(nullptr) == xnn_status_success &&
             xnn_create_square_nc_f32(1, 1, 1, 0, &square) == xnn_status_success &&
             xnn_setup_square_nc_f32(square, 1, values.data(), values.data(), pool) == xnn_status_success &&
             xnn_run_operator(square, pool) == xnn_status_success && values[0] == 9,
         "the app's XNNPACK failed");
  xnn_delete_operator(square);
  pthreadpool_destroy(pool);
}

// std::to_string has a static table, which enc8 has too.
void use_own_flatbuffers(size_t number) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(builder.CreateString(std::to_string(number)));
  flatbuffers::Verifier verifier(builder.GetBufferPointer(), builder.GetSize());
  expect(verifier.VerifyString(flatbuffers::GetRoot<flatbuffers::String>(builder.GetBufferPointer())),
         "the app's FlatBuffers failed");
}

template <class T>
T value_of(enc8::Result<T> result) {
  expect(result.ok(), result.status().message());
  return std::move(*result);
}

std::vector<float> use_enc8(const File& file, enc8::Isa isa) {
  const auto model = value_of(enc8::Model::open(std::as_bytes(std::span(file.words)).first(file.size)));
  std::array<int32_t, kTokens> ids;
  value_of(value_of(enc8::Tokenizer::open(model)).encode(kText, ids));

  std::vector<std::byte> memory(1 << 21);
  enc8::Arena arena(memory);
  const auto pool = value_of(enc8::ThreadPool::create(2));
  const auto encoder = value_of(enc8::Encoder::prepare(model, arena, {.isa = isa}));
  auto session = value_of(enc8::Session::create(encoder, {.threads = 2}, arena, pool.executor()));

  std::vector<float> out(kValues);
  const enc8::Status status = session.run({.ids = {ids, {1, kTokens}}}, out);
  expect(status.ok(), status.message());
  return out;
}

}  // namespace

int main(int argc, char** argv) {
  static File file;
  expect(argc == 3, "usage: crowded_app MODEL CASES");
  read_file(argv[1], &file);

  use_own_xnnpack();
  for (const auto isa : {enc8::Isa::kBest, enc8::Isa::kScalar})
    expect_pytorchs(use_enc8(file, isa).data(), argv[2]);
  use_own_xnnpack();
  use_own_flatbuffers(file.size);
}
