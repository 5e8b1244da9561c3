#pragma once

#include <catch_amalgamated.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "io/windows/handle.h"

namespace enc8::testing {

inline std::filesystem::path this_program() {
  std::wstring path(32768, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

// A child process in `folder`. It has a console that is not shown. Its standard input is a pipe, and its
// other streams are the files "out" and "errors" there. No word may hold a quote or end in a backslash.
class Process {
 public:
  Process(const std::filesystem::path& folder, const std::vector<std::string>& words) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
    // An earlier child's console may still hold these files.
    const auto create = [&](const char* name) {
      return tools::Handle(CreateFileW((folder / name).c_str(), GENERIC_WRITE,
                                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited,
                                       CREATE_ALWAYS, 0, nullptr));
    };
    HANDLE reading = nullptr, writing = nullptr;
    REQUIRE(CreatePipe(&reading, &writing, &inherited, 1));  // so small that a write waits for its reader
    input_.reset(writing);
    SetHandleInformation(writing, HANDLE_FLAG_INHERIT, 0);
    const tools::Handle input(reading), out = create("out"), errors = create("errors");

    std::wstring line;
    for (const std::string& word : words) line += L'"' + tools::to_utf16(word) + L"\" ";
    STARTUPINFOW streams = {.cb = sizeof streams,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = input.get(),
                            .hStdOutput = out.get(),
                            .hStdError = errors.get()};
    PROCESS_INFORMATION started{};
    REQUIRE(CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW, nullptr,
                           folder.c_str(), &streams, &started));
    CloseHandle(started.hThread);
    process_.reset(started.hProcess);
  }

  // Returns once the child is reading.
  void send(std::string_view text) const {
    DWORD sent = 0;
    REQUIRE(WriteFile(input_.get(), text.data(), static_cast<DWORD>(text.size()), &sent, nullptr));
  }

  // Ends its input, and returns its exit code.
  DWORD wait() {
    input_.reset();
    REQUIRE(WaitForSingleObject(process_.get(), 60'000) == WAIT_OBJECT_0);
    DWORD code = 0;
    GetExitCodeProcess(process_.get(), &code);
    return code;
  }

 private:
  tools::Handle input_, process_;
};

}  // namespace enc8::testing
