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
packaging_test(clean_slate COMMAND ${CMAKE_COMMAND} -E rm -rf ${work})
packaging_test(cpack AFTER clean_slate
  COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B ${work})
packaging_test(unpack AFTER cpack COMMAND tar -xf ${work}/${package}.tar.gz -C ${work})
packaging_test(installed_tool AFTER unpack app_model COMMAND ${prefix}/bin/enc8 inspect ${model})
packaging_test(pkg_config AFTER unpack app_model
  COMMAND ${here}/use_pkg_config.sh ${CMAKE_C_COMPILER} ${prefix}/${CMAKE_INSTALL_LIBDIR} ${model} ${cases})

# app_test(<name> <options of CMake>... [AFTER <tests>...]). A later option prevails over those below.
function(app_test name)
  cmake_parse_arguments(PARSE_ARGV 1 app "" "" AFTER)
  packaging_test(app_${name} AFTER unpack app_model ${app_AFTER}
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${here}/app ${work}/${name} --build-generator ${CMAKE_GENERATOR}
      --build-options --no-warn-unused-cli -DSOURCE=${PROJECT_SOURCE_DIR} -DMODEL=${model} -DCASES=${cases}
        -DENC8_DOWNLOADS=${ENC8_DOWNLOADS} -DENC8_WERROR=${ENC8_WERROR} ${app_UNPARSED_ARGUMENTS}
      --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
endfunction()

app_test(installed_c -DROUTE=installed -DCMAKE_PREFIX_PATH=${prefix})
app_test(installed -DROUTE=installed -DCMAKE_PREFIX_PATH=${prefix} -DCROWDED=ON)
app_test(subdirectory -DROUTE=subdirectory -DCROWDED=ON -DENC8_TEXT=ON -DBUILD_SHARED_LIBS=ON -DCMAKE_UNITY_BUILD=ON)
# This one clones the last commit, so it does not see uncommitted changes.
app_test(git_clang -DROUTE=git -DCROWDED=ON -DENC8_TEXT=ON -DCMAKE_BUILD_TYPE=Debug
  -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)
set(board -DROUTE=subdirectory --toolchain ${here}/board.cmake)
app_test(aarch64_board ${board} -DBOARD=aarch64 -DCPU_FLAGS=-mcpu=cortex-a53)
app_test(aarch32_board ${board} -DBOARD=arm -DCPU_FLAGS=-mcpu=cortex-a53)

# A machine without Debian's mirrors fetches from upstream. Local repositories stand in for those of the runtime,
# and git may reach no others, so this fails if the app fetches anything that only the tools or tests need.
set(upstream ${work}/upstream)
foreach(name xnnpack pthreadpool flatbuffers highway xxhash)
  enc8_fetch(${name})
  list(SUBLIST enc8_pin_${name} 0 2 repository_and_commit)
  list(APPEND runtime_sources ${repository_and_commit} ${enc8_${name}_SOURCE_DIR})
endforeach()
packaging_test(upstream AFTER clean_slate
  COMMAND ${here}/make_upstream.sh ${upstream} ${PROJECT_SOURCE_DIR} ${runtime_sources})

# To save a build, the same app tries the defaults of 32-bit Raspberry Pi OS, which are for ARMv6.
get_directory_property(flatc DIRECTORY ${PROJECT_SOURCE_DIR}/schema DEFINITION flatc)
set(from_upstream -DSOURCE=${upstream}/enc8 -DENC8_DOWNLOADS=${upstream}/downloads -DENC8_FLATC=${flatc})
app_test(upstream_armv6 ${board} ${from_upstream} -DBOARD=arm "-DCPU_FLAGS=-march=armv6 -mfpu=vfp -marm"
  AFTER upstream)

packaging_test(upstream_gone AFTER app_upstream_armv6 COMMAND ${CMAKE_COMMAND} -E rm -rf ${upstream}/repositories)
packaging_test(fetched_once AFTER upstream_gone
  COMMAND ${CMAKE_COMMAND} -S ${here}/app -B ${work}/second_build -DROUTE=subdirectory ${from_upstream})
set_tests_properties(app_upstream_armv6 fetched_once PROPERTIES
  ENVIRONMENT "GIT_CONFIG_GLOBAL=${upstream}/gitconfig;GIT_ALLOW_PROTOCOL=file"
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${upstream}/bin;ENC8_ARCHIVES=unset:")
