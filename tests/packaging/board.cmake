# A user's own toolchain file: it has the flags of one core in CPU_FLAGS, and says nothing of NEON or of dot products.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES BOARD CPU_FLAGS)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${BOARD})
if(BOARD STREQUAL "aarch64")
  set(triple aarch64-linux-gnu)
else()
  set(triple arm-linux-gnueabihf)
endif()

set(CMAKE_C_COMPILER ${triple}-gcc)
set(CMAKE_CXX_COMPILER ${triple}-g++)
set(CMAKE_C_FLAGS_INIT ${CPU_FLAGS})
set(CMAKE_CXX_FLAGS_INIT ${CPU_FLAGS})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${BOARD} -cpu max -L /usr/${triple})
