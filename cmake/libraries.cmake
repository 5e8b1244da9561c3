# The libraries that an app links, and what keeps their dependencies apart from the app's own copies.

# enc8_rename(<target> <scope> <names>...) compiles a dependency's functions or namespaces as <name>_for_enc8. The
# app's version of it can then neither clash with ours nor, where a function is inline, take its place.
function(enc8_rename target scope)
  list(TRANSFORM ARGN REPLACE ".+" "\\0=\\0_for_enc8")
  target_compile_definitions(${target} ${scope} ${ARGN})
endfunction()

# enc8_static_library(<name> <object libraries>...)
function(enc8_static_library name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
  target_compile_features(${name} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)  # a C project has no such feature
endfunction()

# enc8_shared_library(<name> <object libraries>...) exports the C API and nothing else. Its file is libenc8_c, so that
# -lenc8 still finds the static library beside it.
function(enc8_shared_library name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(${name} SHARED ${ARGN})
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" compatible_version ${PROJECT_VERSION})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME enc8_c VERSION ${PROJECT_VERSION} SOVERSION ${compatible_version} LINKER_LANGUAGE C)
  set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "" PARENT_SCOPE)  # nothing in it needs the C++ runtime
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
  target_link_libraries(${name} PRIVATE ${ENC8_SYSTEM_LIBRARIES})
  target_link_options(${name} PRIVATE LINKER:${ENC8_DROP_UNUSED})
  if(APPLE)
    target_link_options(${name} PRIVATE LINKER:-exported_symbols_list,${PROJECT_SOURCE_DIR}/cmake/exports.apple)
  else()
    target_link_options(${name} PRIVATE LINKER:--version-script,${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
  if(MINGW)  # or it would need one of MinGW's DLLs beside it
    target_link_options(${name} PRIVATE -static-libgcc)
  endif()
  if(ANDROID)  # whose devices may have pages of 16 KB
    target_link_options(${name} PRIVATE LINKER:-z,max-page-size=16384)
  endif()
endfunction()
