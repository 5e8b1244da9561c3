# Somebody else's project. ROUTE says how it gets enc8. It is a C project, unless it is CROWDED.
# If REST names an archive, only a sample of enc8 is compiled, and the rest comes from there.

cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES C)
if(CROWDED)
  enable_language(CXX)
endif()
include(FetchContent)
include(settings.cmake)
enable_testing()

record_settings(before)
if(ROUTE STREQUAL "installed")
  find_package(enc8 0.1 REQUIRED)
elseif(ROUTE STREQUAL "git")
  FetchContent_Declare(enc8 GIT_REPOSITORY file://${SOURCE} GIT_TAG HEAD)
  with_awkward_settings(FetchContent_MakeAvailable enc8)
else()
  with_awkward_settings(add_subdirectory ${SOURCE} enc8)
endif()
require_same_settings(before)

foreach(extra enc8_tool enc8_catch2 enc8_json)
  if(TARGET ${extra})
    message(FATAL_ERROR "an app builds the runtime only, yet ${extra} is there")
  endif()
endforeach()

add_executable(c_app c_app.c)
target_compile_options(c_app PRIVATE -std=c99 -pedantic-errors)
add_test(NAME c_app COMMAND c_app ${MODEL} ${CASES})
if(REST)
  keep_a_sample(${SOURCE}/lib)
  target_link_libraries(c_app PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,enc8::enc8> ${REST} m)
else()
  target_link_libraries(c_app PRIVATE enc8::enc8)
endif()

if(ROUTE STREQUAL "installed")
  add_executable(shared_app c_app.c)
  target_compile_definitions(shared_app PRIVATE WITH_TEXT)
  target_link_libraries(shared_app PRIVATE enc8::shared)
  add_test(NAME shared_app COMMAND shared_app ${MODEL} ${CASES})
endif()

if(CROWDED)
  add_executable(crowded_app crowded_app.cc)
  target_link_libraries(crowded_app PRIVATE enc8::text XNNPACK pthreadpool ${CMAKE_DL_LIBS})
  add_test(NAME crowded_app COMMAND crowded_app ${MODEL} ${CASES})
  add_test(NAME symbols COMMAND ${SOURCE}/tests/packaging/check_symbols.sh
    ${CMAKE_NM} $<TARGET_FILE:enc8::enc8> $<TARGET_FILE:enc8::text>)

  # As for JNI: this links only if the archives are position-independent.
  add_library(plugin SHARED c_app.c)
  target_compile_definitions(plugin PRIVATE WITH_TEXT)
  target_link_libraries(plugin PRIVATE enc8::text)
  target_link_options(plugin PRIVATE LINKER:--no-undefined)
endif()
