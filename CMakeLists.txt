cmake_minimum_required(VERSION 3.25)
project(enc8 VERSION 0.1.0 DESCRIPTION "Transformer encoders in int8 on ARM and x86 CPUs" LANGUAGES C CXX)

# Inside another project, the default is the runtime alone.
option(ENC8_TOOLS "Build the enc8 program" ${PROJECT_IS_TOP_LEVEL})
option(ENC8_TEXT "Build the tokenizer library" ${ENC8_TOOLS})
option(ENC8_TESTS "Build the tests" ${ENC8_TOOLS})
option(ENC8_WERROR "Treat warnings in enc8's own code as errors" OFF)
if((ENC8_TOOLS AND NOT ENC8_TEXT) OR (ENC8_TESTS AND NOT ENC8_TOOLS))
  message(FATAL_ERROR "ENC8_TESTS needs ENC8_TOOLS, which needs ENC8_TEXT")
endif()

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(schema)
add_subdirectory(lib)
if(ENC8_TOOLS)
  add_subdirectory(tools)
endif()
if(ENC8_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
