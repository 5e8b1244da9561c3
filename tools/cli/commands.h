#pragma once

// The commands of the enc8 program. Each throws Error to refuse.

#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/file_watch.h"
#include "cli/flags.h"
#include "io/error.h"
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

struct ConversionReport {
  std::vector<Setting> settings;
  bool took_standard_output = false;
};

// The second half of `convert`.
ConversionReport write_model_files(const FloatModel& source, const Flags& flags);

// A setting of `convert` as Python spells it: skip_zeros=False for --no-skip-zeros.
struct Keyword {
  std::string name;
  std::variant<bool, std::string> value;
};

class UnknownKeyword : public Error {
 public:
  using Error::Error;
};

Flags parse_conversion(const std::vector<Keyword>& keywords);

// Gives the place of a checkpoint that the user has named, which it may have to download.
using Fetch = std::function<Path(const Path& named)>;

// The whole program. Returns its exit code: 0, 1 for a refusal, or 2 for wrong usage.
int run_program(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors,
                const Fetch& fetch = {});

}  // namespace enc8::tools
