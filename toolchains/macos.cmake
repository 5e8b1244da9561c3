# macOS on ARM, from another system, with Zig's Clang: pip install ziglang. On a Mac, no toolchain file is needed.

find_program(ZIG NAMES zig python-zig HINTS ${CMAKE_CURRENT_LIST_DIR}/../build/venv/bin REQUIRED)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG)

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig.sh ${ZIG} cc)
set(CMAKE_CXX_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig.sh ${ZIG} c++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_INSTALL_NAME_TOOL false)  # CMake asks for one, and uses it only to install
foreach(language C CXX)
  set(CMAKE_${language}_CREATE_STATIC_LIBRARY "${ZIG} ar qcs --format=darwin <TARGET> <OBJECTS>")
endforeach()
