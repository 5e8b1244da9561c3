// The only file that knows where the checkout is, so that a compiler cache can share all the others.

#include "support/data.h"

std::string data_path(const std::filesystem::path& name) { return (ENC8_TEST_DATA / name).string(); }
