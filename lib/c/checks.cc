#include "c/checks.h"

namespace enc8::c {
namespace {

Status check_tensor(const char* name, const auto& tensor) {
  return check_buffer(name, tensor.values, tensor.count);
}

Status check_mask(const char* name, const enc8_hide_mask& mask) {
  ENC8_TRY(check_tensor(name, mask.flags));
  return check_tensor(name, mask.addends);
}

}  // namespace

Status check_pointer(const char* name, const void* pointer) {
  return pointer ? Status() : detail::fail(Code::kBadArgument, "{} is null", name);
}

Status check_buffer(const char* name, const void* values, size_t count) {
  return count == 0 ? Status() : check_pointer(name, values);
}

Status check_enumeration(const char* name, int32_t value, int32_t last) {
  if (value >= 0 && value <= last) return {};
  return detail::fail(Code::kBadArgument, "{} is {}; expected 0 to {}", name, value, last);
}

Status check_reserved(const char* name, std::span<const size_t> reserved) {
  if (std::ranges::none_of(reserved, std::identity())) return {};
  return detail::fail(Code::kBadArgument,
                      "{}.reserved is not zero: initialize the whole struct, as with = {0}", name);
}

Status check_arena(const enc8_arena* arena) {
  ENC8_TRY(check_pointer("arena", arena));
  return check_buffer("arena.next", arena->next, arena->remaining);
}

Status check_options(const enc8_options* options) {
  if (!options) return {};
  ENC8_TRY(check_reserved("options", options->reserved));
  return check_enumeration("isa", options->isa, ENC8_ISA_COUNT - 1);
}

Status check_inputs(const enc8_inputs* inputs) {
  ENC8_TRY(check_pointer("inputs", inputs));
  ENC8_TRY(check_reserved("inputs", inputs->reserved));
  ENC8_TRY(check_tensor("src", inputs->src));
  ENC8_TRY(check_tensor("pos", inputs->pos));
  ENC8_TRY(check_tensor("ids", inputs->ids));
  ENC8_TRY(check_tensor("token_types", inputs->token_types));
  ENC8_TRY(check_mask("key_padding_mask", inputs->key_padding_mask));
  ENC8_TRY(check_mask("src_mask", inputs->src_mask));
  ENC8_TRY(check_tensor("attention_mask", inputs->attention_mask));
  return check_enumeration("layout", inputs->layout, ENC8_BATCH_FIRST);
}

Status check_image(const enc8_image* image) {
  ENC8_TRY(check_pointer("image", image));
  ENC8_TRY(check_reserved("image", image->reserved));
  return check_buffer("image.pixels", image->pixels, image->count);
}

Status check_limits(const enc8_detector_limits* limits) {
  ENC8_TRY(check_pointer("limits", limits));
  return check_reserved("limits", limits->reserved);
}

}  // namespace enc8::c
