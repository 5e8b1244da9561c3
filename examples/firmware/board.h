#pragma once

// All that the firmware knows of its board: an STM32F405, with a debugger or qemu for a console.

#include <cstddef>
#include <cstdint>

// The firmware defines this, and the board calls it after a reset. It returns whether all went well.
bool run_firmware();

namespace board {

void print(const char* text);
void print(size_t number);
[[noreturn]] void halt(bool success);

// The most that has been in use since the reset.
size_t stack_bytes();

// For up to 99 ms. Under `qemu -icount 0`, each instruction takes a nanosecond.
void start_timer();
size_t elapsed_microseconds();

}  // namespace board
