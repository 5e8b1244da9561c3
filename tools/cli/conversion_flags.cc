// The settings of a conversion, as flags and as Python's keywords.

#include <algorithm>

#include "cli/parser.h"
#include "import/import.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

void add_own_model(CLI::App* command, OwnModelFlags& own) {
  CLI::App* group = command->add_option_group(
      "Your own model", "What its forward() does around nn.TransformerEncoder; see also --pooling");
  const auto add_name = [group](const char* flag, std::optional<std::string>& name, const char* help) {
    return group->add_option(flag, name, help)->type_name("NAME");
  };
  CLI::Option* embedding = add_name("--embedding", own.embedding, "An nn.Embedding before it");
  add_name("--input-linear", own.input_linear, "An nn.Linear before it")->excludes(embedding);
  add_name("--input-scale", own.input_scale, "A factor for either's result; sqrt is sqrt(d_model)")
      ->type_name("sqrt|NUMBER");
  CLI::Option* token = add_name("--class-token", own.class_token, "A learned token before the features");
  group->add_option("--class-position", own.class_position, "Whether that token gets the first position")
      ->check(CLI::IsMember({"first", "none"}))
      ->needs(token);
  add_name("--add-positions", own.positions, "Positions that are added to the input")
      ->type_name("sinusoid|NAME");
  add_name("--output-linear", own.output_linear, "An nn.Linear after the pooling, which gives logits");
}

// The flag that a keyword stands for, or nothing if it asks for the default.
std::optional<std::string> flag_for(const CLI::App& app, const Keyword& keyword) {
  std::string name = keyword.name;
  std::ranges::replace(name, '_', '-');
  const std::string yes = "--" + name, no = name == "batch-first" ? "--sequence-first" : "--no-" + name;
  const CLI::Option *asserted = app.get_option_no_throw(yes), *denied = app.get_option_no_throw(no);
  if (!asserted && !denied) throw UnknownKeyword("unexpected keyword '", printable(keyword.name), "'");

  const bool takes_value = asserted && asserted->get_items_expected_max() > 0;
  if (takes_value == std::holds_alternative<bool>(keyword.value))
    throw Error(yes, takes_value ? " takes a value, not True or False" : " is True or False");
  if (takes_value) return yes + "=" + std::get<std::string>(keyword.value);
  if (std::get<bool>(keyword.value)) return asserted ? std::optional(yes) : std::nullopt;
  return denied ? std::optional(no) : std::nullopt;
}

}  // namespace

void add_source(CLI::App* command, ImportFlags& source) {
  CLI::App* group = command->add_option_group(
      "Settings", "For what no config gives. A flag that contradicts a config is refused");
  group->add_option("--heads", source.given.heads, "Attention heads")->check(count_up_to(Config::kMaxWidth));
  group->add_option("--norm", source.given.norm, "Normalize before each sublayer, or after")
      ->check(CLI::IsMember({"pre", "post"}));
  group->add_option("--activation", source.given.activation, "Of the feed-forward block")
      ->type_name("relu|gelu|gelu-tanh|silu");
  group->add_option("--eps", source.given.epsilon, "The norms' epsilon (default: the architecture's)");
  group->add_option("--prefix", source.prefix, "The encoder's module, where the checkpoint holds several");
  group->add_option("--family", source.family, "The architecture, where the names fit several")
      ->check(CLI::IsMember(family_names()));
  group->add_option("--pooling", source.pooling, "A head for `embed`, in place of the checkpoint's own")
      ->check(CLI::IsMember({"mean", "max", "first", "last", "none"}));
  group->add_flag("--encoder-only", source.encoder_only,
                  "Of DETR, take the encoder and not the whole detector");
  group->add_flag("--dc5,!--no-dc5", source.dc5,
                  "Whether DETR's backbone is dilated, where nothing else tells");
  add_own_model(command, source.own);
}

void add_conversion(CLI::App* command, Flags& flags) {
  command
      ->add_option("--bits", flags.conversion.bits,
                   "Of the weights: 8, or 7 for more speed on many CPUs and less accuracy")
      ->check(CLI::IsMember({"8", "7"}));
  command->add_flag_callback(
      "--no-skip-zeros", [&flags] { flags.conversion.skip_zeros = false; },
      "Leave out the weights that skip ReLU's zeros: a smaller file that runs slower");
  CLI::Option* batch_first = command->add_flag_callback(
      "--batch-first", [&flags] { flags.source.layout = Layout::kBatchFirst; },
      "Record that features are (B,T,D)");
  command
      ->add_flag_callback(
          "--sequence-first", [&flags] { flags.source.layout = Layout::kSequenceFirst; },
          "Record that they are (T,B,D)")
      ->excludes(batch_first);
  add_source(command, flags.source);
}

Flags parse_conversion(const std::vector<Keyword>& keywords) {
  Flags flags;
  CLI::App app;
  app.set_help_flag();
  add_conversion(&app, flags);
  std::vector<std::string> arguments;
  for (const Keyword& keyword : keywords) {
    if (const std::optional<std::string> flag = flag_for(app, keyword)) arguments.push_back(*flag);
  }
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  return flags;
}

}  // namespace enc8::tools
