#pragma once

// The commands of the enc8 program. Each writes its results to `out`, and throws Error to refuse.

#include <cstddef>
#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "enc8/encoder.h"
#include "import/import.h"

namespace enc8::tools {

using Path = std::filesystem::path;

struct EngineFlags {
  Path model;
  Options options;
  size_t threads = 1;
};

// Empty paths are inputs left out.
struct InputFlags {
  Path input, pos, key_padding_mask, src_mask, attention_mask, token_types;
  std::string sine_pos;  // "HxW" or "1d"
  bool causal = false;
  bool batch_first = false;
  bool skip_padded_rows = false;
};

struct Flags {
  EngineFlags engine;
  InputFlags inputs;
  ImportFlags source;
  Path checkpoint;
  Path output;
  Path header;
  Path text_file;
  Path pair_file;
  std::vector<Path> images;
  size_t batch = 1;
  size_t tokens = 0;
  size_t runs = 10;
  bool json = false;
  bool profile = false;
};

void convert_command(const Flags& flags, std::ostream& out);
void inspect_command(const Flags& flags, std::ostream& out);
void run_command(const Flags& flags, std::ostream& out);
void bench_command(const Flags& flags, std::ostream& out);
void check_command(const Flags& flags, std::ostream& out);
void embed_command(const Flags& flags, std::ostream& out);
void classify_command(const Flags& flags, std::ostream& out);
void tokenize_command(const Flags& flags, std::ostream& out);

// The whole program. Returns its exit code: 0, 1 for a refusal, or 2 for wrong usage.
int run_program(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors);

}  // namespace enc8::tools
