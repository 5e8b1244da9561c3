# Trained weights for the tests and the examples. Nothing is downloaded until one of them runs.

set(ENC8_DEMO_DIR ${ENC8_DOWNLOADS} CACHE PATH "Where the checkpoints of the demo and the tests are kept")

# A command, to be followed by a checkpoint's name.
set(ENC8_DOWNLOAD_CHECKPOINT
  ${CMAKE_COMMAND} -DINTO=${ENC8_DEMO_DIR} -P ${CMAKE_CURRENT_LIST_DIR}/download_checkpoint.cmake)

add_test(NAME detr_weights COMMAND ${ENC8_DOWNLOAD_CHECKPOINT} detr-resnet-50)
set_tests_properties(detr_weights PROPERTIES FIXTURES_SETUP detr_weights)
add_test(NAME minilm_weights COMMAND ${ENC8_DOWNLOAD_CHECKPOINT} all-MiniLM-L6-v2)
set_tests_properties(minilm_weights PROPERTIES FIXTURES_SETUP minilm_weights)
