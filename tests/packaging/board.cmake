# A user's own toolchain file: it names one core, and says nothing of NEON or of dot products.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES BOARD)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${BOARD})
if(BOARD STREQUAL "aarch64")
  set(triple aarch64-linux-gnu)
  set(flags -mcpu=cortex-a53)
else()
  set(triple arm-linux-gnueabihf)
  set(flags -mcpu=cortex-a7)
endif()

set(CMAKE_C_COMPILER ${triple}-gcc)
set(CMAKE_CXX_COMPILER ${triple}-g++)
set(CMAKE_C_FLAGS_INIT ${flags})
set(CMAKE_CXX_FLAGS_INIT ${flags})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${BOARD} -cpu max -L /usr/${triple})
