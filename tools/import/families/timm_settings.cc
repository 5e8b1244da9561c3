#include "import/families/timm_settings.h"

#include <utility>

namespace enc8::tools {
namespace {

constexpr std::string_view kArchitectures =
    "vit_*|deit_*|deit3_*|flexivit_*|eva_large_patch14_*|test_vit|test_vit2|test_vit3";

// Variants that compute something else, and need not show it in their tensors.
constexpr std::pair<std::string_view, const char*> kVariants[] = {
    {"*quickgelu*", "the activation QuickGELU"},
    {"*_rpn_*", "a norm at the end of each residual branch"},
    {"*_rope_*|*_dinov3*|vit_pe_*", "rotary positions in two dimensions"},
    {"*relpos*", "relative positions"},
    {"*_xp_*|*_18x2_*|*pwee_*", "parallel blocks"}};

constexpr std::string_view kWithTanhGelu =
    "vit_base_patch32_siglip_*|vit_so400m_patch16_siglip_*|vit_giantopt_*|vit_large_patch16_siglip_512|"
    "vit_large_patch16_siglip_gap_512";

// The first that fits counts.
struct Size {
  std::string_view names;
  size_t width, heads;
};
constexpr Size kSizes[] = {{"vit_base_patch16_gap_224", 768, 16},
                           {"*_tiny_*", 192, 3},
                           {"*_small*", 384, 6},
                           {"*_medium*", 512, 8},
                           {"*_base*", 768, 12},
                           {"*_large*", 1024, 16},
                           {"*_huge_*", 1280, 16}};

}  // namespace

TimmSettings::TimmSettings(const Reading& reading)
    : arguments(reading.config["model_args"]),
      // The first configs were nothing else.
      pretrained(reading.config["architecture"] ? reading.config["pretrained_cfg"].otherwise(reading.config)
                                                : reading.config["pretrained_cfg"]) {
  // timm's training script saves the name among its `args`, where other scripts have names of their own.
  const JsonValue stated = reading.config["architecture"],
                  name = stated.otherwise(reading.arguments["model"]);
  if (!name) return;
  const std::string plain = name.text().substr(0, name.text().find('.'));
  if (!matches(plain, kArchitectures)) {
    if (stated) stated.refuse("and of timm's models, enc8 implements ViT and DeiT");
    return;
  }
  architecture = plain;
  for (const auto& [patterns, feature] : kVariants) {
    if (is(patterns)) name.refuse(std::string("and enc8 does not implement ") + feature);
  }
}

size_t TimmSettings::heads(size_t width) const {
  if (arguments["num_heads"]) return arguments["num_heads"].count();
  for (const Size& size : kSizes) {
    if (is(size.names) && size.width == width) return size.heads;
  }
  return 0;
}

std::string TimmSettings::activation() const {
  if (const JsonValue stated = arguments["act_layer"])
    return stated.text() == "gelu_tanh" ? "gelu-tanh" : stated.text();
  if (is("vit_giant_patch14_dinov2|vit_giant_patch14_reg4_dinov2")) return "silu";
  return is(kWithTanhGelu) ? "gelu-tanh" : "gelu";
}

}  // namespace enc8::tools
