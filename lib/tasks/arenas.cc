#include "tasks/arenas.h"

namespace enc8::detail {

Result<size_t> counted_bytes(const MemoryPlan& counter) {
  if (counter.bytes_needed() <= PTRDIFF_MAX) return counter.bytes_needed();
  return fail(Code::kOverLimit, "that needs more memory than can be addressed");
}

Result<MemoryPlan> take_counted(Arena& arena, const Result<size_t>& bytes, const char* purpose) {
  ENC8_TRY(bytes.status());
  const Result<std::span<std::byte>> buffer = arena.take(*bytes, purpose);
  ENC8_TRY(buffer.status());
  return MemoryPlan(*buffer);
}

Status check_alignment(const Loader& counted) {
  if (counted.aligned()) return {};
  return fail(Code::kBadArgument,
              "to run in place, the model's bytes must be aligned to {} bytes, as those from mmap or "
              "`enc8 convert --header` are; or leave in_place off",
              Model::kInPlaceAlignment);
}

Status check_executor(size_t threads, const Executor& executor) {
  if (threads <= 1 || executor.run) return {};
  return fail(Code::kBadArgument, "{} threads need an executor: a ThreadPool's, or your own", threads);
}

}  // namespace enc8::detail
