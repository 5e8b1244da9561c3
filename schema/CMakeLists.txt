enc8_header_library(flatbuffers include)
enc8_rename(enc8_flatbuffers INTERFACE flatbuffers)

set(ENC8_FLATC "$ENV{ENC8_FLATC}" CACHE FILEPATH "flatc 23.5.26 for the build machine; built if empty")
set(flatc ${ENC8_FLATC})
if(CMAKE_HOST_WIN32)
  set(host_suffix .exe)
endif()
if(NOT flatc)
  set(flatc ${ENC8_DOWNLOADS}/flatc-23.5.26${host_suffix})  # with the downloads, so that one build serves every preset
endif()
if(NOT ENC8_FLATC AND NOT EXISTS ${flatc})
  # A project of its own, so that it gets the build machine's compiler even in a cross build. It runs once,
  # so it is not worth optimizing.
  include(ExternalProject)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  if(CMAKE_CROSSCOMPILING)
    set(environment --unset=CXX --unset=CXXFLAGS --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE)
  else()
    set(environment CXX=${CMAKE_CXX_COMPILER})
  endif()
  ExternalProject_Add(enc8_flatc
    SOURCE_DIR ${enc8_flatbuffers_SOURCE_DIR}
    BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/flatc
    CONFIGURE_COMMAND ${CMAKE_COMMAND} -E env ${environment}
      ${CMAKE_COMMAND} -S <SOURCE_DIR> -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
      -DCMAKE_BUILD_TYPE=None -DFLATBUFFERS_BUILD_TESTS=OFF -DFLATBUFFERS_BUILD_FLATLIB=OFF
    BUILD_COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS
      ${CMAKE_COMMAND} --build . --target flatc --parallel ${cores}
    INSTALL_COMMAND ${CMAKE_COMMAND} -E copy flatc${host_suffix} ${flatc}
    LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
  set(flatc_target enc8_flatc)
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(parts detector heads layers model operations stems tokenizers)
list(TRANSFORM parts REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.fbs" OUTPUT_VARIABLE schemas)
list(TRANSFORM parts REPLACE ".+" "${generated}/\\0_generated.h" OUTPUT_VARIABLE headers)
add_custom_command(OUTPUT ${headers}
  COMMAND ${flatc} --cpp --scoped-enums --gen-object-api -o ${generated} ${schemas}
  DEPENDS ${schemas} ${flatc_target})
add_custom_target(enc8_schema_headers DEPENDS ${headers})

add_library(enc8_schema INTERFACE)
add_dependencies(enc8_schema enc8_schema_headers)
target_include_directories(enc8_schema SYSTEM INTERFACE ${generated})
target_link_libraries(enc8_schema INTERFACE enc8_flatbuffers)
