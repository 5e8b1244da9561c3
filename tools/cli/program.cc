// From the arguments to a command, and from its end to an exit code.

#include <algorithm>

#include "cli/parser.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

void run_watched(const Command& command, const Flags& flags, std::ostream& out, std::ostream& errors) {
  const FileWatch watch(flags.mapped_files());
  try {
    command.run(flags, Console(out, errors, watch));
  } catch (const std::exception&) {
    watch.require_unchanged();  // if a file did change, that is the cause of whatever went wrong
    throw;
  }
}

void add_commands(CLI::App& app, Flags& flags, std::ostream& out, std::ostream& errors, const Fetch& fetch) {
  for (const Command& command : all_commands()) {
    CLI::App* parser = app.add_subcommand(command.name, command.help);
    parser->footer(std::string("Example: enc8 ") + command.name + " " + command.example + "\n");
    parser->callback([&flags, &out, &errors, &fetch, &command] {
      if (fetch && !flags.checkpoint.empty()) flags.checkpoint = fetch(flags.checkpoint);
      run_watched(command, flags, out, errors);
    });
    command.add_flags(parser, flags);
  }
  if (fetch) {
    CLI::Option* checkpoint = app.get_subcommand("convert")->get_option("CHECKPOINT");
    checkpoint->description(checkpoint->get_description() + "; or a hub name");
  }
}

}  // namespace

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
