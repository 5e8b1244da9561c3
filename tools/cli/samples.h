#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "cli/flags.h"
#include "engine/engine.h"
#include "engine/samples.h"

namespace enc8::tools {

// An image file that cannot be read. It says nothing about the others.
class BadImage : public Error {
 public:
  using Error::Error;
};

// Whichever of --input, --text-file and --image was given.
std::unique_ptr<Samples> open_samples(const Engine& engine, const Flags& flags);

// Every file that a command on samples reads, which its output must not replace.
std::vector<Path> files_read(const Flags& flags);

}  // namespace enc8::tools
