add_subdirectory(kernels)

add_library(enc8_core OBJECT
  base/arena.cc base/fail.cc base/tensors.cc
  platform/cpu.cc platform/stopwatch.cc
  image/filter.cc image/pixels.cc image/preparation.cc image/resize.cc
  format/checksum.cc format/envelope.cc format/loader.cc format/matrices.cc format/preparation.cc
  nn/attention.cc nn/feed_forward.cc nn/key_store.cc nn/layer.cc nn/linear.cc nn/load.cc nn/masks.cc nn/norm.cc
  nn/stack.cc nn/sublayer_input.cc nn/team.cc nn/worker.cc
  nn/convolution.cc nn/load_resnet.cc nn/residual_block.cc nn/resnet.cc nn/resnet_stem.cc nn/winograd.cc
  stems/added_positions.cc stems/features.cc stems/patches.cc stems/spectrogram.cc stems/stem.cc stems/tokens.cc
  heads/boxes.cc heads/head.cc heads/load_head.cc heads/pooling.cc heads/step.cc
  tasks/arenas.cc tasks/detector.cc tasks/detector_network.cc tasks/detector_session.cc tasks/detector_workspace.cc
  tasks/batch.cc tasks/encoder.cc tasks/input_masks.cc tasks/model.cc tasks/network.cc tasks/positions.cc
  tasks/image_processor.cc tasks/session.cc tasks/workspace.cc
  c/checks.cc c/detector.cc c/image.cc c/runtime.cc c/translate.cc)
if(ENC8_BARE_METAL)
  target_sources(enc8_core PRIVATE platform/bare_metal.cc)
else()
  target_sources(enc8_core PRIVATE platform/clock.cc platform/thread_pool.cc)
endif()

# These run once for a model, a call or a tile, so they are compiled for size.
set(cold_paths ^c/ base/fail "format/(envelope|loader|preparation)" "heads/(head|load|step)" "nn/(layer|load|stack|team|worker)"
  "tasks/(arenas|batch|detector|encoder|model|network|session|workspace)")
list(JOIN cold_paths | cold_paths)
get_target_property(hot enc8_core SOURCES)
set(cold ${hot})
list(FILTER cold INCLUDE REGEX ${cold_paths})
list(FILTER hot EXCLUDE REGEX ${cold_paths})
set_property(TARGET enc8_core PROPERTY SOURCES ${hot})
add_library(enc8_cold OBJECT ${cold})
target_compile_options(enc8_cold PRIVATE -Os)

# These leave their long loops to the kernels, so -O3 would only make them larger.
set_source_files_properties(nn/attention.cc nn/feed_forward.cc nn/key_store.cc nn/linear.cc nn/sublayer_input.cc
  stems/spectrogram.cc stems/tokens.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

foreach(part enc8_core enc8_cold)
  enc8_runtime_code(${part})
  enc8_precompile(${part} algorithm cmath span model_generated.h)
  target_link_libraries(${part} PRIVATE enc8_schema)
endforeach()

set(parts enc8_core enc8_cold ${kernel_parts})
enc8_static_library(enc8 ${parts})
add_library(enc8::enc8 ALIAS enc8)
target_link_libraries(enc8 INTERFACE ${ENC8_SYSTEM_LIBRARIES})
target_link_options(enc8 INTERFACE LINKER:${ENC8_DROP_UNUSED})

if(ENC8_TEXT)
  add_subdirectory(text)
  list(APPEND parts enc8_text_core)
endif()

if(ENC8_SHARED)
  enc8_shared_library(enc8_c ${parts})
  add_library(enc8::shared ALIAS enc8_c)
  set_target_properties(enc8_c PROPERTIES EXPORT_NAME shared)
endif()
