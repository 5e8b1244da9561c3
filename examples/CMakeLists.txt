# The targets `examples` and `demo`. Neither is built by default, because they download checkpoints.

set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
set(built ${CMAKE_CURRENT_BINARY_DIR})

# Downloads a checkpoint, and converts it to <name>.enc8, and to a header if one is named.
function(example_model name checkpoint)
  cmake_parse_arguments(PARSE_ARGV 2 model "" HEADER FLAGS)
  list(TRANSFORM model_HEADER PREPEND --header= OUTPUT_VARIABLE header_flag)
  add_custom_command(OUTPUT ${name}.enc8 ${model_HEADER}
    COMMAND ${ENC8_DOWNLOAD_CHECKPOINT} ${checkpoint}
    COMMAND enc8_tool convert ${ENC8_DEMO_DIR}/${checkpoint} -o ${name}.enc8 ${header_flag} ${model_FLAGS}
    DEPENDS enc8_tool USES_TERMINAL VERBATIM)
  add_custom_target(${name}_model DEPENDS ${name}.enc8)
endfunction()

example_model(detr detr-resnet-50 HEADER detr.h FLAGS --encoder-only)
example_model(detector detr-resnet-50)
example_model(minilm all-MiniLM-L6-v2)

add_custom_command(OUTPUT detr_arena.h
  COMMAND enc8_tool inspect detr.enc8 --batch 2 --tokens 725 --json > detr.json
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/write_arena_size.cmake detr.json detr_arena.h
  DEPENDS detr_model detr.enc8 write_arena_size.cmake VERBATIM)

add_executable(detr EXCLUDE_FROM_ALL detr.cc sample_features.cc detr_arena.h)
add_dependencies(detr detr_model)
target_include_directories(detr SYSTEM PRIVATE ${built})
target_link_libraries(detr PRIVATE enc8::enc8)
enc8_warnings(detr)
target_compile_options(detr PRIVATE -Wmissing-field-initializers)  # as in an app that builds with -Wextra

# It reads its model at run time, so every preset builds it.
add_executable(camera camera.cc)
target_link_libraries(camera PRIVATE enc8::enc8)
enc8_warnings(camera)

add_executable(similarity EXCLUDE_FROM_ALL similarity.c)
set_target_properties(similarity PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(similarity PRIVATE enc8::text)
enc8_warnings(similarity)

# A model of the user's own, which needs no download.
set(sensor ${CMAKE_CURRENT_SOURCE_DIR}/sensor)
add_custom_command(OUTPUT sensor.enc8 sensor.h
  COMMAND enc8_tool convert ${sensor}/sensor.pt -o sensor.enc8 --header sensor.h
          --input-linear project --add-positions sinusoid --pooling mean --output-linear head
  DEPENDS enc8_tool sensor/sensor.pt sensor/config.json VERBATIM)
add_executable(sensor_example EXCLUDE_FROM_ALL sensor/sensor.c sensor.h)
set_target_properties(sensor_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_include_directories(sensor_example SYSTEM PRIVATE ${built})
target_link_libraries(sensor_example PRIVATE enc8::enc8)
enc8_warnings(sensor_example)

add_custom_target(examples)
add_dependencies(examples camera detector_model detr similarity minilm_model sensor_example)

set(detr_inputs
  --input ${data}/detr-features.npy --key-padding-mask ${data}/detr-padding.npy --sine-pos 25x29)
set(search minilm.enc8 "How do I get a stain out of a shirt"
  "The train to Lyon leaves at noon."
  "Soak the fabric in cold water before washing it."
  "Cats sleep for most of the day."
  "She bought a new shirt for the interview.")

set(heading ${CMAKE_COMMAND} -E echo COMMAND ${CMAKE_COMMAND} -E echo "==")
add_custom_target(demo
  COMMAND ${heading} "DETR's encoder: the sizes of its file and of its arena"
  COMMAND enc8_tool inspect detr.enc8 --batch 2 --tokens 725
  COMMAND ${heading} "Time for two photographs, on one thread"
  COMMAND enc8_tool bench detr.enc8 ${detr_inputs}
  COMMAND ${heading} "Error against FP32"
  COMMAND enc8_tool check detr.enc8 --against ${ENC8_DEMO_DIR}/detr-resnet-50 --encoder-only ${detr_inputs}
  COMMAND ${heading} "Semantic search with MiniLM"
  COMMAND similarity ${search}
  COMMAND ${heading} "All of DETR: the objects in a photograph"
  COMMAND enc8_tool detect detector.enc8 --image ${data}/coffee.jpg --draw ${PROJECT_BINARY_DIR}
  USES_TERMINAL VERBATIM)
add_dependencies(demo detector_model detr_model minilm_model)

# As tests: `ctest --preset examples`, once the target `examples` is built.
add_test(NAME example_detr CONFIGURATIONS Extended
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_detr.sh $<TARGET_FILE:detr> $<TARGET_FILE:enc8_tool> ${data})
add_test(NAME example_camera CONFIGURATIONS Extended
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_camera.sh ${data} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:camera>)
add_test(NAME example_similarity CONFIGURATIONS Extended COMMAND similarity ${search})
add_test(NAME example_sensor CONFIGURATIONS Extended COMMAND sensor_example)
set_tests_properties(example_camera example_detr example_sensor example_similarity PROPERTIES LABELS examples)
# PyTorch, in FP32, gives 0.577, 0.240, 0.090 and -0.104.
set_tests_properties(example_similarity PROPERTIES PASS_REGULAR_EXPRESSION
  " 0\\.5[6-9]  Soak.* 0\\.2[3-5]  She.* 0\\.(08|09|10)  The train.*-0\\.(09|10|11|12)  Cats")
