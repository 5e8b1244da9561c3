#pragma once

// The commands of the enc8 program. Each throws Error to refuse.

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/file_watch.h"
#include "cli/flags.h"
#include "io/escape.h"

namespace enc8::tools {

// Where a command's results and messages go. No result gets out if a mapped file has changed under it.
class Console {
 public:
  Console(std::ostream& out, std::ostream& errors, const FileWatch& watch)
      : out_(out), errors_(errors), watch_(watch) {}

  // Must precede any result that does not go through print().
  void require_unchanged_inputs() const { watch_.require_unchanged(); }

  void print(std::string_view results) const {
    require_unchanged_inputs();
    out_ << results;
  }
  void warn(std::string_view message) const { errors_ << "enc8: " << printable(message) << '\n'; }

 private:
  std::ostream& out_;
  std::ostream& errors_;
  const FileWatch& watch_;
};

void convert_command(const Flags& flags, const Console& console);
void inspect_command(const Flags& flags, const Console& console);
void run_command(const Flags& flags, const Console& console);
void bench_command(const Flags& flags, const Console& console);
void check_command(const Flags& flags, const Console& console);
void embed_command(const Flags& flags, const Console& console);
void classify_command(const Flags& flags, const Console& console);
void tag_command(const Flags& flags, const Console& console);
void answer_command(const Flags& flags, const Console& console);
void detect_command(const Flags& flags, const Console& console);
void tokenize_command(const Flags& flags, const Console& console);

// The whole program. Returns its exit code: 0, 1 for a refusal, or 2 for wrong usage.
int run_program(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors);

}  // namespace enc8::tools
