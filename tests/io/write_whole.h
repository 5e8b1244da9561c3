#pragma once

#include "io/output_file.h"

namespace enc8::tools {

inline void write_whole(const std::filesystem::path& target, std::string_view text,
                        const std::vector<std::filesystem::path>& inputs = {}) {
  OutputFile file(target, inputs);
  file.write(text);
  file.commit();
}

}  // namespace enc8::tools
