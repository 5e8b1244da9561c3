# Sets ENC8_ARCHITECTURE to the kernels that are built: x86_64, aarch64, armv7, or plain for C++ alone. The compiler is
# asked, because toolchain files spell CMAKE_SYSTEM_PROCESSOR in many ways, and flags such as -m32 overrule it.

include(CheckCSourceCompiles)

list(LENGTH CMAKE_OSX_ARCHITECTURES apple_architectures)
if(apple_architectures GREATER 1)
  message(FATAL_ERROR "enc8 builds for one architecture at a time: join the libraries of several builds with lipo")
endif()

function(enc8_compiles_for name condition)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_QUIET ON)
  check_c_source_compiles("#if !(${condition})\n#error\n#endif\nextern int unused;" ENC8_COMPILES_FOR_${name})
endfunction()

enc8_compiles_for(x86_64 "defined __x86_64__")
enc8_compiles_for(aarch64 "defined __aarch64__")
# A toolchain for Linux need not mention NEON: Debian's and Raspberry Pi OS's do not.
enc8_compiles_for(armv7 "defined __arm__ && (defined __ARM_NEON || (defined __linux__ && defined __ARM_FP))")

set(ENC8_ARCHITECTURE plain)
foreach(name x86_64 aarch64 armv7)
  if(ENC8_COMPILES_FOR_${name} AND NOT ENC8_PLAIN)
    set(ENC8_ARCHITECTURE ${name})
  endif()
endforeach()
