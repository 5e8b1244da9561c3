# Build settings. All are scoped to this directory, so a parent project sees none of them.

include(${CMAKE_CURRENT_LIST_DIR}/architecture.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Generic")
  set(ENC8_BARE_METAL ON)
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
else()
  # An app gets the code that was tested, whatever its own build type, headers and way of compiling.
  add_compile_options(-O3)
  add_compile_definitions(NDEBUG)
  set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "" LINK_LIBRARIES "")
  set(CMAKE_UNITY_BUILD OFF)
endif()

# Fast math would remove the checks for NaN. Fusing a multiply with an add at the compiler's whim would break two
# promises: the same model file from every build of the converter, and the same bits for a row wherever it falls
# in a tile.
add_compile_options(-ffp-contract=off -fno-fast-math)  # in the other order, Clang warns after -ffast-math
# LTO would mix the app's flags into the kernels. With a section for each function, its linker drops what is not used.
add_compile_options(-fno-lto -ffunction-sections -fdata-sections)
if(ENC8_BARE_METAL)
  add_compile_options(-Os)  # flash is scarce; the kernels have flags of their own
endif()
if(ENC8_ARCHITECTURE STREQUAL "armv7")
  # Highway's 32-bit NEON code needs exactly ARMv7, and without VFPv4 it silently becomes scalar. A toolchain may
  # default to ARMv6 or name an ARMv8 core, and its -mcpu would contradict our -march, so that is replaced too.
  add_compile_options(-march=armv7-a -mfpu=neon-vfpv4 -mcpu=$<IF:$<CXX_COMPILER_ID:GNU>,generic-armv7-a,generic>)
elseif(ENC8_ARCHITECTURE STREQUAL "plain")
  add_compile_definitions(ENC8_PLAIN)
  enc8_compiles_for(x86_32 "defined __i386__")
  if(ENC8_COMPILES_FOR_x86_32)  # the kernels round by adding, which the x87's extra precision would undo
    add_compile_options(-msse2 -mfpmath=sse)
  endif()
endif()

# What a program that links enc8 needs of its system and of its linker.
set(ENC8_SYSTEM_LIBRARIES m)
if(NOT WIN32 AND NOT ENC8_BARE_METAL)
  list(APPEND ENC8_SYSTEM_LIBRARIES -pthread)
endif()
if(APPLE)
  set(ENC8_DROP_UNUSED -dead_strip)
else()
  set(ENC8_DROP_UNUSED --gc-sections)
endif()

# Names the files and folders that are for one kind of system.
set(ENC8_SYSTEM posix)
if(WIN32)
  set(ENC8_SYSTEM windows)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # For Windows, GCC aligns the stack to 16 bytes, yet spills wider vectors with instructions that need more.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
  add_compile_options(-Wa,-mbig-obj)  # a unity build has more sections than a plain object holds
endif()

# Marks a target as enc8's own code.
function(enc8_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi
                                           $<IF:$<BOOL:${ENC8_WERROR}>,-Werror,-Wno-error>)
  # GCC 12 sees an overlap in `"literal" + std::string` that is not there.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
endfunction()

# Under ENC8_UNITY, compiles a target as one unit. Its files then see each other's private names, which is harmless.
# The unit includes them by their whole paths, which are kept out of __FILE__ so that checkouts can share a cache.
function(enc8_unity target)
  if(ENC8_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${target} PRIVATE -Wno-shadow -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
                           "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wshadow=local;-Wno-subobject-linkage>")
  endif()
endfunction()

# For targets of many small files, which spend most of their time on the same headers. It defeats a compiler cache.
option(ENC8_PRECOMPILE "Precompile headers: a quicker first build" OFF)
function(enc8_precompile target)
  if(ENC8_PRECOMPILE)
    list(TRANSFORM ARGN REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# Marks a target as code that ships on the device.
function(enc8_runtime_code target)
  enc8_warnings(${target})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti> -fno-math-errno)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/include)
endfunction()
