# A Cortex-M with no operating system; by default, a Cortex-M4 with its FPU.
# On Debian: apt-get install gcc-arm-none-eabi libstdc++-arm-none-eabi-newlib qemu-system-arm

set(CORTEX_M_FLAGS "-mcpu=cortex-m4 -mfloat-abi=hard" CACHE STRING "The core and its floating point")

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR cortex-m)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_C_FLAGS_INIT ${CORTEX_M_FLAGS})
set(CMAKE_CXX_FLAGS_INIT ${CORTEX_M_FLAGS})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)  # a program cannot link without its board's script
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CORTEX_M_FLAGS)
# The board has an STM32F405. With -icount, its time is a count of instructions.
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-system-arm -machine netduinoplus2 -display none -monitor none -serial none -semihosting -icount 0 -kernel)
