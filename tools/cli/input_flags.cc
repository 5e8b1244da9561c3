// The flags that name a model and its inputs.

#include <algorithm>

#include "cli/parser.h"
#include "enc8/detector.h"
#include "engine/sine_positions.h"

namespace enc8::tools {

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

}  // namespace enc8::tools
