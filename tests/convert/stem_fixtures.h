#pragma once

// The checkpoints in tests/data/stems.

#include "support/data.h"
#include "variant.h"

namespace enc8::testing {

inline const std::vector<std::string> kStemFixtures = {"dinov2",
                                                       "dinov2-swiglu",
                                                       "dinov2-registers",
                                                       "dinov2-no-registers",
                                                       "deit",
                                                       "deit-distilled",
                                                       "timm",
                                                       "timm-registers",
                                                       "timm-clip",
                                                       "timm-swiglu",
                                                       "timm-bare-distilled",
                                                       "timm-bare-deit3",
                                                       "timm-bare-average",
                                                       "whisper",
                                                       "own-linear",
                                                       "own-class-token",
                                                       "own-sequence-first",
                                                       "own-tutorial",
                                                       "own-embedding"};

inline std::filesystem::path stem_folder(const std::string& name) { return data_path("stems/" + name); }

inline std::filesystem::path stem_checkpoint(const std::string& name) {
  const std::filesystem::path file = stem_folder(name) / "checkpoint.pt";
  return exists(file) ? file : stem_folder(name);
}

inline tools::ImportFlags stem_flags(const std::string& name) {
  const auto own = [](const char* pooling, tools::OwnModelFlags parts) {
    parts.output_linear = "head";
    return tools::ImportFlags{.given = {2, "post", "relu"}, .pooling = pooling, .own = std::move(parts)};
  };
  if (name == "own-linear") return own("mean", {.input_linear = "project", .positions = "sinusoid"});
  if (name == "own-class-token") {
    return own("first", {.input_linear = "project",
                         .positions = "pos",
                         .class_token = "cls_token",
                         .class_position = "first"});
  }
  if (name == "own-sequence-first") {
    return own("max", {.input_linear = "model.project",
                       .input_scale = "0.5",
                       .positions = "table.weight",
                       .class_token = "cls_token",
                       .class_position = "none"});
  }
  if (name == "own-tutorial")
    return own("last", {.embedding = "embedding", .input_scale = "sqrt", .positions = "pos_encoder.pe"});
  if (name == "own-embedding") return own("first", {.embedding = "table", .positions = "pos_table"});
  return name.starts_with("timm-bare") ? tools::ImportFlags{{2}} : tools::ImportFlags{};
}

inline Case stem_case(const std::string& name) {
  return read_cases(stem_folder(name) / "cases.safetensors").at("plain");
}

inline Variant stem_variant(const std::string& name) { return {stem_checkpoint(name), stem_flags(name)}; }

}  // namespace enc8::testing
