#include "convert/model_file.h"

#include <cstring>
#include <new>

#include "enc8/model.h"
#include "format/checksum.h"

namespace enc8::tools {
namespace {

class AlignedAllocator final : public flatbuffers::Allocator {
 public:
  uint8_t* allocate(size_t size) override { return static_cast<uint8_t*>(::operator new(size, kAlignment)); }
  void deallocate(uint8_t* bytes, size_t) override { ::operator delete(bytes, kAlignment); }

 private:
  static constexpr std::align_val_t kAlignment{Model::kInPlaceAlignment};
};

}  // namespace

flatbuffers::FlatBufferBuilder ModelFile::start(size_t capacity) {
  flatbuffers::FlatBufferBuilder builder(capacity, new AlignedAllocator, true, Model::kInPlaceAlignment);
  builder.PushElement<uint64_t>(0);  // a builder fills its buffer from the end
  return builder;
}

ModelFile::ModelFile(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<schema::Model> root) {
  schema::FinishModelBuffer(builder, root);
  buffer_ = builder.Release();
  const uint64_t checksum = detail::Checksum(bytes()).finish();
  std::memcpy(buffer_.data() + buffer_.size() - sizeof checksum, &checksum, sizeof checksum);
}

}  // namespace enc8::tools
