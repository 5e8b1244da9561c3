include(${PROJECT_SOURCE_DIR}/cmake/sealed_library.cmake)
add_subdirectory(kernels)

add_library(enc8_core OBJECT
  base/arena.cc base/fail.cc base/tensors.cc
  platform/clock.cc platform/cpu.cc platform/stopwatch.cc platform/thread_pool.cc
  image/filter.cc image/pixels.cc image/preparation.cc image/resize.cc
  format/checksum.cc format/envelope.cc format/loader.cc format/matrices.cc format/preparation.cc
  nn/attention.cc nn/feed_forward.cc nn/key_store.cc nn/layer.cc nn/load.cc nn/masks.cc nn/stack.cc nn/team.cc
  nn/convolution.cc nn/load_resnet.cc nn/residual_block.cc nn/resnet.cc nn/resnet_stem.cc
  stems/features.cc stems/patches.cc stems/spectrogram.cc stems/stem.cc stems/tokens.cc
  heads/boxes.cc heads/classifier.cc heads/head.cc heads/pooling.cc
  tasks/arenas.cc tasks/detector.cc tasks/detector_network.cc tasks/detector_session.cc tasks/detector_workspace.cc
  tasks/batch.cc tasks/encoder.cc tasks/input_masks.cc tasks/model.cc tasks/network.cc tasks/positions.cc
  tasks/image_processor.cc tasks/session.cc tasks/workspace.cc
  c/checks.cc c/detector.cc c/image.cc c/runtime.cc c/translate.cc)
enc8_runtime_code(enc8_core)
target_link_libraries(enc8_core PRIVATE enc8_schema)

# These run once for a model or a call, so they are compiled for size.
get_target_property(cold enc8_core SOURCES)
list(FILTER cold INCLUDE REGEX "^c/|format/(envelope|loader)|nn/load|tasks/(arenas|detector|encoder|model|network|workspace)")
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -Os)

enc8_sealed_library(enc8 enc8_core ${kernel_parts})
add_library(enc8::enc8 ALIAS enc8)
target_include_directories(enc8 INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(enc8 INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)  # a C project knows no such feature
target_link_libraries(enc8 INTERFACE m -pthread)
target_link_options(enc8 INTERFACE LINKER:--gc-sections)

if(ENC8_TEXT)
  add_subdirectory(text)
endif()
