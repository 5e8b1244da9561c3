#include <iostream>

#include "cli/commands.h"

int main(int argc, char** argv) {
  return enc8::tools::run_program({argv + 1, argv + argc}, std::cout, std::cerr);
}
