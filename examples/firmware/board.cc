#include "board.h"

#include <algorithm>
#include <charconv>

// From the linker script.
extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_bottom[],
    stack_top[];

namespace {

constexpr uint32_t kUnusedStack = 0x5a5aa5a5;
constexpr uint32_t kCoprocessorAccess = 0xe000ed88;
constexpr uint32_t kTickControl = 0xe000e010, kTickReload = 0xe000e014, kTickValue = 0xe000e018;
constexpr uint32_t kMostTicks = 0xffffff, kTicksPerMicrosecond = 168;

// NOLINTBEGIN(performance-no-int-to-ptr, clang-analyzer-core.FixedAddressDereference)
volatile uint32_t& system_register(uint32_t address) {
  return *reinterpret_cast<volatile uint32_t*>(address);
}

// Asks the debugger to do something, by ARM's semihosting.
enum class Request : uint32_t { kWrite = 0x04, kExit = 0x18 };
void ask_host(Request request, uintptr_t argument) {
  asm volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab" : : "r"(request), "r"(argument) : "r0", "r1", "memory");
}

void fault() {
  board::print("The CPU faulted.\n");
  board::halt(false);
}

}  // namespace

extern "C" void reset() {
  system_register(kCoprocessorAccess) = 0xf << 20;  // switches the FPU on
  asm volatile("dsb\n isb" : : : "memory");
  std::copy_n(data_in_flash, data_end - data_start, data_start);
  std::fill(bss_start, bss_end, 0);

  uint32_t* stack_pointer = nullptr;
  asm volatile("mov %0, sp" : "=r"(stack_pointer));
  for (volatile uint32_t* word = stack_bottom; word < stack_pointer; ++word) *word = kUnusedStack;

  board::halt(run_firmware());
}

// The handlers of reset, NMI and HardFault. The other faults become the last.
[[gnu::used, gnu::section(".vectors")]] constexpr void (*kHandlers[])() = {reset, fault, fault};

namespace board {

void print(const char* text) { ask_host(Request::kWrite, reinterpret_cast<uintptr_t>(text)); }

void print(size_t number) {
  char digits[11] = {};
  std::to_chars(digits, digits + 10, number);
  print(digits);
}

void halt(bool success) {
  constexpr uintptr_t kApplicationExit = 0x20026, kRunTimeError = 0x20023;
  for (;;) ask_host(Request::kExit, success ? kApplicationExit : kRunTimeError);
}

size_t stack_bytes() {
  return 4 * (stack_top -
              std::find_if(stack_bottom, stack_top, [](uint32_t word) { return word != kUnusedStack; }));
}

void start_timer() {
  system_register(kTickReload) = kMostTicks;
  system_register(kTickValue) = 0;
  system_register(kTickControl) = 0b101;  // count down, by the core's clock
}

size_t elapsed_microseconds() { return (kMostTicks - system_register(kTickValue)) / kTicksPerMicrosecond; }

}  // namespace board
// NOLINTEND(performance-no-int-to-ptr, clang-analyzer-core.FixedAddressDereference)
