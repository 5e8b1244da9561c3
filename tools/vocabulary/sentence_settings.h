#pragma once

#include <string>

#include "checkpoint/folder.h"
#include "io/names.h"

namespace enc8::tools {

// The settings of sentence-transformers' Transformer module, some of which overrule the tokenizer's own.
// Early versions named the file after the model. The first that has any settings counts.
inline JsonValue sentence_settings(Folder& folder) {
  for (const std::string& model :
       alternatives("bert|roberta|distilbert|camembert|albert|xlm-roberta|xlnet")) {
    JsonValue settings = folder.json("sentence_" + model + "_config.json");
    if (!settings.members().empty()) return settings;
  }
  return folder.json("sentence_bert_config.json");
}

// What the module passes on to the tokenizer. The older name wins.
inline JsonValue tokenizer_arguments(const JsonValue& settings) {
  return settings["tokenizer_args"].otherwise(settings["processor_kwargs"]);
}

}  // namespace enc8::tools
