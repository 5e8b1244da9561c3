// The command line: which flags each command takes, and their help.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <regex>

#include "cli/commands.h"
#include "enc8/detector.h"
#include "engine/sine_positions.h"
#include "import/import.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

// An empty path means "left out" further on, so an unset shell variable must not get that far.
CLI::Option* add_path(CLI::App* command, const std::string& name, Path& path, const std::string& help) {
  const auto store = [&path](const std::string& value) { path = value; };
  const auto filled = [](const std::string& value) { return value.empty() ? "the path is empty" : ""; };
  return command->add_option_function<std::string>(name, store, help)->type_name("FILE")->check(filled);
}

CLI::Range count_up_to(size_t limit) { return CLI::Range(int64_t{1}, static_cast<int64_t>(limit)); }

void add_model(CLI::App* command, Flags& flags) {
  add_path(command, "MODEL", flags.engine.model, "A model file, from `enc8 convert`")->required();
}

void add_engine(CLI::App* command, Flags& flags) {
  add_model(command, flags);
  EngineFlags& engine = flags.engine;
  std::vector<std::string> names;
  std::ranges::transform(kAllIsas, std::back_inserter(names), isa_name);
  const auto choose = [&engine, names](const std::string& name) {
    engine.options.isa = kAllIsas.at(std::ranges::find(names, name) - names.begin());
  };
  command
      ->add_option("--threads", engine.threads,
                   "Threads to run on (default 1); a run uses no more than it has cores")
      ->check(count_up_to(Limits::kMaxThreads));
  command
      ->add_option_function<std::string>("--isa", choose,
                                         "Kernels to use (default: the best that this CPU runs)")
      ->check(CLI::IsMember(names));
  command->add_flag_callback(
      "--no-skip-zeros", [&engine] { engine.options.skip_zeros = false; },
      "Save the memory that skipping ReLU's zeros takes, and run slower");
}

// Adds --input to `choices`, and the flags that go with it to `command`.
CLI::Option* add_arrays(CLI::App* command, CLI::App* choices, ArrayFlags& arrays) {
  CLI::Option* input = add_path(choices, "--input", arrays.input,
                                "An .npy file: features (T,B,D), token ids (B,T), pixels (B,3,H,W) or a "
                                "log-mel spectrogram (B,bins,frames)");
  const auto with_input = [input](CLI::Option* option) {
    return option->needs(input)->group("With --input, for B samples, T tokens, D wide and H heads");
  };
  const auto add_array = [&](const char* name, Path& path, const char* help) {
    return with_input(add_path(command, name, path, help));
  };
  const auto add_layout = [&](const char* name, Layout layout, const char* help) {
    return with_input(command->add_flag_callback(
        name, [&arrays, layout] { arrays.layout = layout; }, help));
  };

  CLI::Option* pos =
      add_array("--pos", arrays.pos,
                "Positions for every layer's queries and keys, shaped like the features; B may be 1");
  with_input(
      command->add_option(
          "--sine-pos", arrays.sine_pos,
          "Make the positions: DETR's for a grid, or the 1-D sinusoid, added to the input or in every layer"))
      ->type_name("HxW|1d-input|1d-layers")
      ->check(sine_spelling_fault)
      ->excludes(pos);
  add_array("--key-padding-mask", arrays.key_padding_mask,
            "(B,T). True or 1 hides a key; a float is added to its score");
  add_array("--src-mask", arrays.src_mask,
            "(T,T), (B,T,T), (B*H,T,T) or 4-D. True or 1 hides; a float is added");
  add_array("--attention-mask", arrays.attention_mask,
            "(B,T), (B,1,T), (B,T,T) or 4-D. 1 keeps a key, 0 hides it");
  add_array("--token-types", arrays.token_types, "(B,T). Zeros if left out");
  with_input(command->add_flag("--causal", arrays.causal, "Hide later keys"));
  CLI::Option* batch_first =
      add_layout("--batch-first", Layout::kBatchFirst, "Features, positions and the output are (B,T,D)");
  add_layout("--sequence-first", Layout::kSequenceFirst,
             "They are (T,B,D): the default, unless the checkpoint says otherwise")
      ->excludes(batch_first);
  with_input(command->add_flag("--skip-padded-rows", arrays.skip_padded_rows,
                               "Spend no time on padded rows; they come out zero"));
  return input;
}

CLI::Option* add_text_file(CLI::App* command, TextFlags& texts) {
  return add_path(command, "--text-file", texts.file, "UTF-8, one text a line; - is standard input");
}

// Adds --text-file to `choices`, and the flags that go with it to `command`.
CLI::Option* add_texts(CLI::App* command, CLI::App* choices, TextFlags& texts) {
  CLI::Option* file = add_text_file(choices, texts);
  const auto with_file = [file](CLI::Option* option) { option->needs(file)->group("With --text-file"); };
  with_file(add_path(command, "--pair-file", texts.pair_file,
                     "The second text of each pair. A file of one line, such as a query, goes with every "
                     "line of the other"));
  with_file(
      command
          ->add_option("--prompt", texts.prompt,
                       "Put this prompt of the model's before each text, in place of its default; '' is none")
          ->type_name("NAME"));
  with_file(command->add_flag("--truncate", texts.truncate,
                              "Cut texts at the model's limit, rather than refuse longer ones"));
  return file;
}

CLI::Option* add_images(CLI::App* command, Flags& flags) {
  const auto store_images = [&flags](const std::vector<std::string>& paths) {
    flags.images.assign(paths.begin(), paths.end());
  };
  return command
      ->add_option_function<std::vector<std::string>>("--image", store_images,
                                                      "JPEG, PNG, WebP, BMP or GIF files")
      ->type_name("FILE");
}

// Texts, images or arrays: exactly one of the three.
void add_samples(CLI::App* command, Flags& flags) {
  CLI::App* choices = command->add_option_group("Inputs")->require_option(1);
  add_texts(command, choices, flags.texts);
  add_images(choices, flags);
  add_arrays(command, choices, flags.arrays);
}

CLI::Option* add_size(CLI::App* command, Flags& flags) {
  return command
      ->add_option(
          "--size", flags.engine.size,
          "For a detector: a photo's shorter side after resizing (default: the model's). Less is faster, "
          "and finds fewer small objects")
      ->check(count_up_to(DetectorLimits::kMaxSize));
}

CLI::Option* add_image_size(CLI::App* command, Flags& flags) {
  const auto store = [&flags](const std::string& value) {
    std::smatch sides;
    if (!std::regex_match(value, sides, std::regex("([1-9][0-9]{0,8})[xX]([1-9][0-9]{0,8})"))) {
      throw CLI::ValidationError("--image-size", "expected WxH, such as 1920x1080");
    }
    flags.image_width = std::stoul(sides[1]);
    flags.image_height = std::stoul(sides[2]);
  };
  return command
      ->add_option_function<std::string>("--image-size", store,
                                         "For a detector: the camera's frame (default: any photo)")
      ->type_name("WxH");
}

void add_threshold(CLI::App* command, Flags& flags) {
  const auto store = [&flags](float value) {
    // Unlike CLI::Range, this refuses NaN.
    if (!(value >= 0 && value <= 1))
      throw CLI::ValidationError("--threshold", "expected a score from 0 to 1");
    flags.threshold = value;
  };
  command->add_option_function<float>("--threshold", store,
                                      "Keep the objects that score above this (default 0.5)");
}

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

using Command = void (*)(const Flags&, const Console&);

void run_watched(Command command, const Flags& flags, std::ostream& out, std::ostream& errors) {
  const FileWatch watch(flags.mapped_files());
  try {
    command(flags, Console(out, errors, watch));
  } catch (const std::exception&) {
    watch.require_unchanged();  // if a file did change, that is the cause of whatever went wrong
    throw;
  }
}

void add_commands(CLI::App& app, Flags& flags, std::ostream& out, std::ostream& errors, const Fetch& fetch) {
  const auto add = [&](const char* name, Command body, const char* help, const char* example) {
    return app.add_subcommand(name, help)
        ->footer(std::string("Example: enc8 ") + name + " " + example + "\n")
        ->callback([&flags, &out, &errors, &fetch, body] {
          if (fetch && !flags.checkpoint.empty()) flags.checkpoint = fetch(flags.checkpoint);
          run_watched(body, flags, out, errors);
        });
  };
  const auto add_json = [&](CLI::App* command) { command->add_flag("--json", flags.json, "Print JSON"); };
  const auto add_output = [&](CLI::App* command, const char* help) {
    return add_path(command, "-o,--output", flags.output, help);
  };

  CLI::App* command = add("convert", convert_command, "Quantize a checkpoint into a model file",
                          "detr-resnet-50/ -o detr.enc8");
  add_path(command, "CHECKPOINT", flags.checkpoint,
           std::string(fetch ? "A hub name, a" : "A") +
               " Hugging Face folder, or a .safetensors, .pth, .pt or .bin file")
      ->required();
  CLI::App* outputs = command->add_option_group("Outputs")->require_option(1, 0);
  add_output(outputs, "The model file");
  add_path(outputs, "--header", flags.header, "The model as an array in a C header");
  add_conversion(command, flags);

  command =
      add("inspect", inspect_command, "Show a model's settings, and arena sizes that suffice on every CPU",
          "detr.enc8 --batch 2 --tokens 725");
  add_engine(command, flags);
  CLI::Option* batch = command->add_option("--batch", flags.batch, "Samples in a run, at most (default 1)")
                           ->check(count_up_to(Limits::kMaxBatch));
  CLI::Option* tokens = command
                            ->add_option("--tokens", flags.tokens,
                                         "Tokens in a sample, at most (default: the model's limit, or 512)")
                            ->check(count_up_to(Limits::kMaxTokens));
  add_image_size(command, flags)->excludes(batch, tokens);
  add_size(command, flags)->excludes(batch, tokens);
  add_json(command);

  command = add("run", run_command, "Write the last hidden state",
                "detr.enc8 --input src.npy --sine-pos 25x29 -o out.npy");
  add_engine(command, flags);
  add_arrays(command, command, flags.arrays)->required();
  add_output(command, "A float32 .npy file: shaped like the features, otherwise (B,T,D)")->required();

  command = add("bench", bench_command, "Time a model", "detr.enc8 --input src.npy --pos pos.npy --profile");
  add_engine(command, flags);
  CLI::App* inputs = command->add_option_group("Inputs")->require_option(1);
  add_arrays(command, inputs, flags.arrays);
  inputs
      ->add_option_function<std::string>(
          "--image", [&flags](const std::string& path) { flags.images = {path}; },
          "A photo for a detector, which is timed from decoded pixels to boxes")
      ->type_name("FILE");
  add_size(command, flags);
  command->add_option("--runs", flags.runs, "Timed runs, after one that is not (default 10)")
      ->check(count_up_to(1'000'000));
  command->add_flag("--profile", flags.profile, "Also show each stage's time and Gop/s");
  add_json(command);

  command = add("check", check_command,
                "Compare with FP32 layer by layer, or with your own output, and fail below a floor",
                "minilm.enc8 --against all-MiniLM-L6-v2/ --text-file lines.txt");
  add_engine(command, flags);
  CLI::App* references = command->add_option_group("References")->require_option(1, 0);
  add_path(references, "--against", flags.checkpoint, "The checkpoint that the model came from");
  add_path(references, "--expected", flags.expected,
           "An .npy file from your own code: the last hidden state, the embeddings or the logits. Only this "
           "can show a wrong setting");
  command->add_option("--floor", flags.floor_db, "The lowest median SNR that passes, in dB")
      ->capture_default_str()
      ->check(CLI::Range(-200.0, 200.0));
  add_samples(command, flags);
  add_size(command, flags);
  add_source(command, flags.source);
  add_json(command);

  command = add("embed", embed_command, "Write an embedding for each text or sample",
                "minilm.enc8 --text-file lines.txt -o out.npy");
  add_engine(command, flags);
  add_samples(command, flags);
  add_output(command, "A float32 .npy file, with a row for each")->required();

  command = add("classify", classify_command,
                "Print the labels that hold, with their scores, for each text or image",
                "vit.enc8 --image cat.jpg dog.png --top 3");
  add_engine(command, flags);
  add_samples(command, flags);
  command->add_option("--top", flags.top, "Print this many of the best labels, whether or not they hold")
      ->check(count_up_to(INT32_MAX));
  add_json(command);

  command = add("tag", tag_command,
                "Print the entities in texts of any length: line, label, score, start, end and text",
                "ner.enc8 --text-file lines.txt");
  add_engine(command, flags);
  add_text_file(command, flags.texts)->required();
  command
      ->add_option_function<std::string>(
          "--aggregation",
          [&flags](const std::string& name) {
            flags.tagging.aggregation = name == "simple" ? Aggregation::kSimple : Aggregation::kFirst;
          },
          "A word has the label of its first token (the default), or each token has its own")
      ->check(CLI::IsMember({"first", "simple"}));
  add_json(command);

  command = add("answer", answer_command,
                "Print the part of each context that answers its question: score, start, end and text",
                "squad.enc8 --text-file questions.txt --pair-file contexts.txt");
  add_engine(command, flags);
  add_text_file(command, flags.texts)->required();
  add_path(command, "--pair-file", flags.texts.pair_file,
           "The contexts, of any length. A file of one line goes with every line of the other")
      ->required();
  command->add_option("--max-tokens", flags.answering.max_tokens, "In an answer")
      ->capture_default_str()
      ->check(count_up_to(Limits::kMaxTokens));
  command->add_flag("--allow-empty", flags.answering.allow_empty,
                    "Let a model that was trained for it, as on SQuAD 2, say that there is no answer");
  add_json(command);

  command =
      add("detect", detect_command, "Print the objects in each photo: label, score, x0, y0, x1, y1 and file",
          "detr.enc8 --image street.jpg --draw boxes/");
  add_engine(command, flags);
  add_images(command, flags)->required();
  add_threshold(command, flags);
  add_size(command, flags);
  add_path(command, "--draw", flags.drawings,
           "Also write each photo with its boxes, as FOLDER/NAME.boxes.jpg")
      ->type_name("FOLDER");
  add_json(command);

  command = add("tokenize", tokenize_command, "Print a line of token ids for each text",
                "minilm.enc8 --text-file lines.txt");
  add_model(command, flags);
  add_texts(command, command, flags.texts)->required();
}

}  // namespace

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

int run_program(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors,
                const Fetch& fetch) {
  Flags flags;
  CLI::App app("Runs Transformer encoders in int8. `enc8 COMMAND --help` tells more.", "enc8");
  app.set_version_flag("--version", ENC8_VERSION)->description("Print the version and exit");
  app.require_subcommand(1);
  app.allow_windows_style_options(false);  // or a path that starts with a slash would be taken for a flag
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    const std::string help =
        failed->get_subcommands().empty() ? failed->help() : "Add --help to see the flags.\n";
    return "enc8: " + printable(error.what()) + "\n" + help;
  });
  add_commands(app, flags, out, errors, fetch);
  try {
    std::ranges::reverse(arguments);  // as CLI11 takes them
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, errors) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    errors << "enc8: out of memory\n";
    return 1;
  } catch (const std::exception& error) {
    errors << "enc8: " << printable(error.what()) << '\n';
    return 1;
  }
  if (out.flush()) return 0;
  errors << "enc8: could not write to standard output\n";
  return 1;
}

}  // namespace enc8::tools
