#include "vocabulary/tokenizer_class.h"

#include "io/names.h"
#include "vocabulary/unsupported.h"

namespace enc8::tools::tokenizing {
namespace {

constexpr std::string_view kBertRoles = R"({"unk_token": "[UNK]", "sep_token": "[SEP]", "pad_token": "[PAD]",
    "cls_token": "[CLS]", "mask_token": "[MASK]"})";
constexpr std::string_view kMpnetRoles = R"({"bos_token": "<s>", "eos_token": "</s>", "sep_token": "</s>",
    "cls_token": "<s>", "unk_token": "[UNK]", "pad_token": "<pad>", "mask_token": "<mask>"})";
constexpr std::string_view kRobertaRoles = R"({"bos_token": "<s>", "eos_token": "</s>", "sep_token": "</s>",
    "cls_token": "<s>", "unk_token": "<unk>", "pad_token": "<pad>", "mask_token": "<mask>"})";
constexpr std::string_view kT5Roles = R"({"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"})";

// In transformers 4, the generic class passed token types too.
constexpr TokenizerClass kClasses[] = {
    {TokenizerClass::kGeneric, "PreTrainedTokenizer|TokenizersBackend", "modernbert|umt5"},
    {TokenizerClass::kBert, "BertTokenizer|ElectraTokenizer", "bert|distilbert|electra", true, kBertRoles,
     "cls_token", "sep_token", "sep_token"},
    {TokenizerClass::kBert, "DistilBertTokenizer", "", false, kBertRoles, "cls_token", "sep_token",
     "sep_token"},
    {TokenizerClass::kMpnet, "MPNetTokenizer", "mpnet", false, kMpnetRoles, "cls_token",
     "sep_token|sep_token", "sep_token"},
    {TokenizerClass::kRoberta, "RobertaTokenizer", "roberta", false, kRobertaRoles, "cls_token",
     "sep_token|sep_token", "sep_token"},
    {TokenizerClass::kXlmRoberta, "XLMRobertaTokenizer", "xlm-roberta", false, kRobertaRoles, "bos_token",
     "eos_token|eos_token", "eos_token"},
    {TokenizerClass::kCamembert, "CamembertTokenizer", "camembert", false, kRobertaRoles, "bos_token",
     "eos_token|eos_token", "eos_token"},
    {TokenizerClass::kT5, "T5Tokenizer", "t5|mt5", false, kT5Roles, "", "eos_token", "eos_token"}};

}  // namespace

Sourced<TokenizerClass> read_class(Folder& folder, const std::string& model_type) {
  const JsonValue model = folder.json("config.json");
  const JsonValue name =
      folder.json("tokenizer_config.json")["tokenizer_class"].otherwise(model["tokenizer_class"]);
  const std::string type = model["model_type"] ? model["model_type"].text() : model_type;
  // The generic class's model types have it whatever a file names.
  if (name && !matches(type, kClasses[0].model_types)) {
    std::string_view plain = name.text();
    if (plain.ends_with("Fast")) plain.remove_suffix(4);
    for (const TokenizerClass& known : kClasses) {
      if (matches(plain, known.names)) return {known, name.name()};
    }
    unsupported(name);
  }
  if (type.empty()) throw Unsupported("no file gives a tokenizer_class or a model_type");
  for (const TokenizerClass& known : kClasses) {
    if (matches(type, known.model_types)) return {known, "the default for the model_type " + type};
  }
  throw Unsupported("the tokenizer of the model_type ", type, " is not supported");
}

}  // namespace enc8::tools::tokenizing
