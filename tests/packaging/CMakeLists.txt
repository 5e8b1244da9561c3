# Each way in which an app can get enc8, tried from a project of its own. `ctest --preset packaging` runs these.

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(work ${CMAKE_CURRENT_BINARY_DIR}/work)
set(checkpoint ${PROJECT_SOURCE_DIR}/tests/data/encoders/sentence)
set(model ${CMAKE_CURRENT_BINARY_DIR}/sentence.enc8)
set(cases ${checkpoint}/cases.safetensors)

# packaging_test(<name> [AFTER <tests>...] COMMAND <command>...). Every test can be another's fixture.
function(packaging_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "AFTER;COMMAND")
  add_test(NAME ${name} CONFIGURATIONS Extended COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS packaging FIXTURES_SETUP ${name} FIXTURES_REQUIRED "${test_AFTER}")
endfunction()

packaging_test(app_model COMMAND enc8_tool convert ${checkpoint} -o ${model})
packaging_test(symbols
  COMMAND ${here}/check_symbols.sh ${CMAKE_NM} $<TARGET_FILE:enc8> $<TARGET_FILE:enc8_text>)

if(ENC8_SHARED)
  file(GLOB c_headers ${PROJECT_SOURCE_DIR}/lib/include/enc8/enc8*.h)
  packaging_test(exports COMMAND ${here}/check_exports.sh ${CMAKE_NM} ${CMAKE_OBJDUMP} $<TARGET_FILE:enc8_c> ${c_headers})
endif()

add_executable(c_app app/c_app.c)
set_target_properties(c_app PROPERTIES C_STANDARD 99)
enc8_warnings(c_app)
target_link_libraries(c_app PRIVATE enc8::enc8)
target_link_options(c_app PRIVATE -s)
packaging_test(c_app AFTER app_model COMMAND c_app ${model} ${cases})
packaging_test(size COMMAND ${here}/check_size.sh $<TARGET_FILE:c_app>)

# The same program with its symbols. It shows that an app of encoders links no convolution and no resizing.
add_executable(c_app_with_symbols app/c_app.c)
target_link_libraries(c_app_with_symbols PRIVATE enc8::enc8)
packaging_test(encoder_alone COMMAND ${CMAKE_NM} --demangle $<TARGET_FILE:c_app_with_symbols>)
set_tests_properties(encoder_alone PROPERTIES
  PASS_REGULAR_EXPRESSION "run_stack" FAIL_REGULAR_EXPRESSION "convolve_|kConvolution|winograd_input|ResNetRun|Resizer")

# app_test(<name> <options of CMake>... [AFTER <tests>...]). A later option prevails over those below.
function(app_test name)
  cmake_parse_arguments(PARSE_ARGV 1 app "" "" AFTER)
  packaging_test(app_${name} AFTER clean_slate app_model ${app_AFTER}
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${here}/app ${work}/${name} --build-generator ${CMAKE_GENERATOR}
      --build-options --no-warn-unused-cli -DSOURCE=${PROJECT_SOURCE_DIR} -DMODEL=${model} -DCASES=${cases}
        -DENC8_DOWNLOADS=${ENC8_DOWNLOADS} -DENC8_WERROR=${ENC8_WERROR} ${app_UNPARSED_ARGUMENTS}
      --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
endfunction()
packaging_test(clean_slate COMMAND ${CMAKE_COMMAND} -E rm -rf ${work})

# These apps try other flags on this build's compiler. They compile a sample of enc8, and take the rest from here.
set(sample -DROUTE=subdirectory -DREST=$<TARGET_FILE:enc8>)
set(board ${sample} --toolchain ${here}/board.cmake)
if(NOT CMAKE_CROSSCOMPILING)
  app_test(subdirectory ${sample} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
elseif(ENC8_ARCHITECTURE STREQUAL "aarch64")
  app_test(cortex_a53 ${board} -DBOARD=aarch64 -DCPU_FLAGS=-mcpu=cortex-a53)
elseif(ENC8_ARCHITECTURE STREQUAL "armv7")
  app_test(cortex_a53 ${board} -DBOARD=arm -DCPU_FLAGS=-mcpu=cortex-a53)
  app_test(raspberry_pi_os ${board} -DBOARD=arm "-DCPU_FLAGS=-march=armv6 -mfpu=vfp -marm")
endif()
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# Never built here; this puts it in compile_commands.json for clang-tidy.
add_library(crowded_app OBJECT EXCLUDE_FROM_ALL app/crowded_app.cc)
target_link_libraries(crowded_app PRIVATE enc8::enc8)

# The tarball is what `cmake --install` writes. Unpacking it elsewhere shows that it can be moved.
include(GNUInstallDirs)
set(package enc8-${PROJECT_VERSION}-${ENC8_ARCHITECTURE})
set(prefix ${work}/${package})
packaging_test(cpack AFTER clean_slate
  COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B ${work})
packaging_test(unpack AFTER cpack COMMAND tar -xf ${work}/${package}.tar.gz -C ${work})
packaging_test(installed_tool AFTER unpack app_model COMMAND ${prefix}/bin/enc8 inspect ${model})
packaging_test(pkg_config AFTER unpack app_model
  COMMAND ${here}/use_pkg_config.sh ${CMAKE_C_COMPILER} ${prefix}/${CMAKE_INSTALL_LIBDIR} ${model} ${cases})

app_test(installed_c -DROUTE=installed -DCMAKE_PREFIX_PATH=${prefix} AFTER unpack)
app_test(installed -DROUTE=installed -DCMAKE_PREFIX_PATH=${prefix} -DCROWDED=ON AFTER unpack)

# A machine without Debian's mirrors fetches from upstream. Local repositories stand in for those of the libraries,
# and git may reach no others, so this fails if the app fetches anything that only the tools or tests need.
set(upstream ${work}/upstream)
foreach(name xnnpack pthreadpool flatbuffers highway xxhash utf8proc)
  enc8_fetch(${name})
  list(SUBLIST enc8_pin_${name} 0 2 repository_and_commit)
  list(APPEND runtime_sources ${repository_and_commit} ${enc8_${name}_SOURCE_DIR})
endforeach()
packaging_test(upstream AFTER clean_slate
  COMMAND ${here}/make_upstream.sh ${upstream} ${PROJECT_SOURCE_DIR} ${runtime_sources})

# The one app that compiles all of enc8 has everything else that is unusual, too.
get_directory_property(flatc DIRECTORY ${PROJECT_SOURCE_DIR}/schema DEFINITION flatc)
set(from_upstream -DSOURCE=${upstream}/enc8 -DENC8_DOWNLOADS=${upstream}/downloads -DENC8_FLATC=${flatc})
app_test(git_clang -DROUTE=git ${from_upstream} -DCROWDED=ON -DENC8_TEXT=ON -DCMAKE_BUILD_TYPE=Debug
  -DBUILD_SHARED_LIBS=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ AFTER upstream)

# With the repositories and the tokenizer's source gone, the runtime still has all that it needs.
packaging_test(upstream_gone AFTER app_git_clang COMMAND sh -c "rm -r repositories downloads/utf8proc-*")
set_tests_properties(upstream_gone PROPERTIES WORKING_DIRECTORY ${upstream})
packaging_test(fetched_once AFTER upstream_gone
  COMMAND ${CMAKE_COMMAND} -S ${here}/app -B ${work}/second_build -DROUTE=subdirectory ${from_upstream})
set_tests_properties(app_git_clang fetched_once PROPERTIES
  ENVIRONMENT "GIT_CONFIG_GLOBAL=${upstream}/gitconfig;GIT_ALLOW_PROTOCOL=file"
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${upstream}/bin;ENC8_ARCHIVES=unset:")
