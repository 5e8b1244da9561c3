// Inside the program all text is UTF-8, paths included.

#include <fcntl.h>
#include <io.h>

#include <iostream>

#include "cli/commands.h"
#include "io/windows/console.h"
#include "io/windows/handle.h"

int wmain(int argc, wchar_t** argv) {
  using namespace enc8::tools;
  // In text mode, input would end at the first Ctrl-Z, and output would gain carriage returns.
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  const ConsoleOutput out(std::cout, stdout), errors(std::cerr, stderr);

  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) arguments.push_back(to_utf8(argv[i]));
  return run_program(std::move(arguments), std::cout, std::cerr);
}
