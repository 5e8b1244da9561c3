#pragma once

#include <tuple>
#include <utility>

#include "c_api/c_runner.h"

namespace enc8::testing {

// Takes a call that succeeds, and repeats it with each pointer null and each handle zeroed in turn. Arguments
// that are null to begin with are the optional ones.
template <class... Parameters>
void check_each_argument(enc8_status (*function)(Parameters...),
                         std::type_identity_t<Parameters>... arguments) {
  std::tuple<Parameters...> current(arguments...);
  const auto spoil = [&]<class T>(T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      const T valid = std::exchange(argument, nullptr);
      if (valid) check_fails(std::apply(function, current), ENC8_BAD_ARGUMENT, "is null");
      argument = valid;
    }
  };
  const auto empty = [&]<class T>(T& argument) {
    if constexpr (requires { argument->opaque; }) {
      std::remove_pointer_t<T> zeros = {};
      const T valid = std::exchange(argument, &zeros);
      const bool is_result = &std::get<sizeof...(Parameters) - 1>(current) == static_cast<void*>(&argument);
      if (!is_result) check_fails(std::apply(function, current), ENC8_BAD_ARGUMENT, "is an empty handle");
      argument = valid;
    }
  };
  std::apply([&](auto&... each) { ((spoil(each), empty(each)), ...); }, current);
  require_ok(std::apply(function, current));
}

}  // namespace enc8::testing
