#pragma once

// The flags of the command line, as CLI11 parses them. What a function here is given to fill in must outlive
// the parser.

#include <CLI/CLI.hpp>
#include <cstddef>
#include <span>
#include <string>

#include "cli/commands.h"

namespace enc8::tools {

struct Command {
  const char* name;
  void (*add_flags)(CLI::App* command, Flags& flags);
  void (*run)(const Flags& flags, const Console& console);
  const char* help;
  const char* example;
};

// In the order of the help.
std::span<const Command> all_commands();

// ---- Flags that several commands take.

CLI::Option* add_path(CLI::App* command, const std::string& name, Path& path, const std::string& help);
CLI::Range count_up_to(size_t limit);

void add_model(CLI::App* command, Flags& flags);
// The model, and how it is to run.
void add_engine(CLI::App* command, Flags& flags);
CLI::Option* add_size(CLI::App* command, Flags& flags);

// These add --input or --text-file to `choices`, and the flags that go with it to `command`.
CLI::Option* add_arrays(CLI::App* command, CLI::App* choices, ArrayFlags& arrays);
CLI::Option* add_texts(CLI::App* command, CLI::App* choices, TextFlags& texts);

CLI::Option* add_text_file(CLI::App* command, TextFlags& texts);
CLI::Option* add_images(CLI::App* command, Flags& flags);
// Texts, images or arrays: exactly one of the three.
void add_samples(CLI::App* command, Flags& flags);

// How to read a checkpoint.
void add_source(CLI::App* command, ImportFlags& source);
// That, and how to quantize it.
void add_conversion(CLI::App* command, Flags& flags);

}  // namespace enc8::tools
