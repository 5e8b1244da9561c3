# The sensor classifier on a Cortex-M: `cmake --workflow --preset cortex-m`.

# Models are converted on the build machine, by the program of the preset `release`.
set(release ${PROJECT_SOURCE_DIR}/build/release)
set(enc8 ${CMAKE_CURRENT_BINARY_DIR}/host_enc8)  # a copy, so that cleaning this build leaves that one whole
if(NOT EXISTS ${release}/CMakeCache.txt)
  set(configure COMMAND ${CMAKE_COMMAND} --preset release)
endif()
add_custom_target(host_tool ${configure}
  COMMAND ${CMAKE_COMMAND} --build --preset release --target enc8_tool
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${release}/bin/enc8 ${enc8}
  BYPRODUCTS ${enc8} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} USES_TERMINAL VERBATIM)
if(TARGET enc8_flatc)  # both builds would write the same file
  add_dependencies(enc8_flatc host_tool)
endif()

set(sensor ${PROJECT_SOURCE_DIR}/examples/sensor)
add_custom_command(OUTPUT sensor.enc8 sensor.h sensor_arena.h
  COMMAND ${enc8} convert ${sensor}/sensor.pt -o sensor.enc8 --header sensor.h
          --input-linear project --add-positions sinusoid --pooling mean --output-linear head
  COMMAND ${enc8} inspect sensor.enc8 --tokens 32 --json > sensor.json
  COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/examples/write_arena_size.cmake sensor.json sensor_arena.h
  DEPENDS host_tool ${enc8} ${sensor}/sensor.pt VERBATIM)

add_executable(firmware board.cc main.cc sensor.h)
enc8_warnings(firmware)
target_include_directories(firmware SYSTEM PRIVATE ${sensor} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(firmware PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(firmware PRIVATE enc8::enc8)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/stm32f405.ld)
target_link_options(firmware PRIVATE --specs=nano.specs -nostartfiles -T${script})
set_target_properties(firmware PROPERTIES LINK_DEPENDS ${script})

add_test(NAME firmware COMMAND firmware)
set_tests_properties(firmware PROPERTIES TIMEOUT 120)
add_test(NAME firmware_image
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_image.sh ${CMAKE_NM} ${CMAKE_OBJDUMP} $<TARGET_FILE:firmware>)
