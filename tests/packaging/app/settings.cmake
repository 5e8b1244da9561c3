# A parent's settings must not change enc8's code, and enc8 must not change them.

# Runs a command that adds enc8, under settings that would break its build or its results if they got through.
macro(with_awkward_settings command)
  set(own ${CMAKE_BINARY_DIR}/own_headers)
  foreach(header flatbuffers/flatbuffers.h hwy/highway.h pthreadpool.h utf8proc.h xnnpack/gemm.h xxhash.h)
    file(WRITE ${own}/${header} "#error enc8 included ${header} of the app\n")
  endforeach()
  file(WRITE ${own}/probe.h "#if !__OPTIMIZE__ || __FAST_MATH__\n#error enc8 is optimized as the app is\n#endif\n")

  include_directories(${own})
  add_compile_options(-O0 -ffast-math -flto -Werror "SHELL:-include ${own}/probe.h")
  cmake_language(CALL ${command} ${ARGN})
  set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "" COMPILE_OPTIONS "")
endmacro()

# Lists "name=value" for CMake's own variables, apart from those that any project with C++ or git in it adds.
function(record_settings list)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^(CMAKE|CPACK|BUILD|PROJECT)_")
  list(FILTER names EXCLUDE REGEX "^CMAKE_(CXX_|CURRENT_|PARENT_LIST_FILE|MATCH_)")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    list(APPEND settings "${name}=${${name}}")
  endforeach()
  set(${list} ${settings} PARENT_SCOPE)
endfunction()

function(require_same_settings earlier)
  record_settings(changed)
  list(REMOVE_ITEM changed ${${earlier}})
  if(changed)
    message(FATAL_ERROR "enc8 changed the app's settings: ${changed}")
  endif()
endfunction()

# Flags go by target, so a file or two of each shows whether they work. These are the ones with assembly or intrinsics
# that a CPU's flags could forbid, all that come from XNNPACK, and a cold one.
function(keep_a_sample directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "TARGET_OBJECTS|xnnpack|simd/sparse|dense/neon|platform/(cpu|thread_pool)|base/fail")
    if(sources)
      set_target_properties(${target} PROPERTIES SOURCES "${sources}")
    endif()
  endforeach()
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    keep_a_sample(${subdirectory})
  endforeach()
endfunction()
