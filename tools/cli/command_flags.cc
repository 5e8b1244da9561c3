// The table of commands, and which flags each takes.

#include <regex>

#include "cli/parser.h"

namespace enc8::tools {
namespace {

void add_json(CLI::App* command, Flags& flags) { command->add_flag("--json", flags.json, "Print JSON"); }

CLI::Option* add_output(CLI::App* command, Flags& flags, const char* help) {
  return add_path(command, "-o,--output", flags.output, help);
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

void add_convert_flags(CLI::App* command, Flags& flags) {
  add_path(command, "CHECKPOINT", flags.checkpoint,
           "A Hugging Face folder, or a .safetensors, .pth, .pt or .bin file")
      ->required();
  CLI::App* outputs = command->add_option_group("Outputs")->require_option(1, 0);
  add_output(outputs, flags, "The model file");
  add_path(outputs, "--header", flags.header, "The model as an array in a C header");
  add_conversion(command, flags);
}

void add_inspect_flags(CLI::App* command, Flags& flags) {
  add_engine(command, flags);
  CLI::Option* batch = command->add_option("--batch", flags.batch, "Samples in a run, at most (default 1)")
                           ->check(count_up_to(Limits::kMaxBatch));
  CLI::Option* tokens = command
                            ->add_option("--tokens", flags.tokens,
                                         "Tokens in a sample, at most (default: the model's limit, or 512)")
                            ->check(count_up_to(Limits::kMaxTokens));
  add_image_size(command, flags)->excludes(batch, tokens);
  add_size(command, flags)->excludes(batch, tokens);
  add_json(command, flags);
}

void add_run_flags(CLI::App* command, Flags& flags) {
  add_engine(command, flags);
  add_arrays(command, command, flags.arrays)->required();
  add_output(command, flags, "A float32 .npy file: shaped like the features, otherwise (B,T,D)")->required();
}

void add_bench_flags(CLI::App* command, Flags& flags) {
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
  add_json(command, flags);
}

void add_check_flags(CLI::App* command, Flags& flags) {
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
  add_json(command, flags);
}

void add_embed_flags(CLI::App* command, Flags& flags) {
  add_engine(command, flags);
  add_samples(command, flags);
  add_output(command, flags, "A float32 .npy file, with a row for each")->required();
}

void add_classify_flags(CLI::App* command, Flags& flags) {
  add_engine(command, flags);
  add_samples(command, flags);
  command->add_option("--top", flags.top, "Print this many of the best labels, whether or not they hold")
      ->check(count_up_to(INT32_MAX));
  add_json(command, flags);
}

void add_tag_flags(CLI::App* command, Flags& flags) {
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
  add_json(command, flags);
}

void add_answer_flags(CLI::App* command, Flags& flags) {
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
  add_json(command, flags);
}

void add_detect_flags(CLI::App* command, Flags& flags) {
  add_engine(command, flags);
  add_images(command, flags)->required();
  add_threshold(command, flags);
  add_size(command, flags);
  add_path(command, "--draw", flags.drawings,
           "Also write each photo with its boxes, as FOLDER/NAME.boxes.jpg")
      ->type_name("FOLDER");
  add_json(command, flags);
}

void add_tokenize_flags(CLI::App* command, Flags& flags) {
  add_model(command, flags);
  add_texts(command, command, flags.texts)->required();
}

constexpr Command kCommands[] = {
    {"convert", add_convert_flags, convert_command, "Quantize a checkpoint into a model file",
     "detr-resnet-50/ -o detr.enc8"},
    {"inspect", add_inspect_flags, inspect_command,
     "Show a model's settings, and arena sizes that suffice on every CPU",
     "detr.enc8 --batch 2 --tokens 725"},
    {"run", add_run_flags, run_command, "Write the last hidden state",
     "detr.enc8 --input src.npy --sine-pos 25x29 -o out.npy"},
    {"bench", add_bench_flags, bench_command, "Time a model",
     "detr.enc8 --input src.npy --pos pos.npy --profile"},
    {"check", add_check_flags, check_command,
     "Compare with FP32 layer by layer, or with your own output, and fail below a floor",
     "minilm.enc8 --against all-MiniLM-L6-v2/ --text-file lines.txt"},
    {"embed", add_embed_flags, embed_command, "Write an embedding for each text or sample",
     "minilm.enc8 --text-file lines.txt -o out.npy"},
    {"classify", add_classify_flags, classify_command,
     "Print the labels that hold, with their scores, for each text or image",
     "vit.enc8 --image cat.jpg dog.png --top 3"},
    {"tag", add_tag_flags, tag_command,
     "Print the entities in texts of any length: line, label, score, start, end and text",
     "ner.enc8 --text-file lines.txt"},
    {"answer", add_answer_flags, answer_command,
     "Print the part of each context that answers its question: score, start, end and text",
     "squad.enc8 --text-file questions.txt --pair-file contexts.txt"},
    {"detect", add_detect_flags, detect_command,
     "Print the objects in each photo: label, score, x0, y0, x1, y1 and file",
     "detr.enc8 --image street.jpg --draw boxes/"},
    {"tokenize", add_tokenize_flags, tokenize_command, "Print a line of token ids for each text",
     "minilm.enc8 --text-file lines.txt"},
};

}  // namespace

std::span<const Command> all_commands() { return kCommands; }

}  // namespace enc8::tools
