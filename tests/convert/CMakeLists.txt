enc8_test(convert SOURCES checkpoints_test.cc detector_reference_test.cc detectors_test.cc heads_test.cc
                          keys_test.cc
                          reference_test.cc sentence_transformers_test.cc tensors_test.cc text_families_test.cc
                          own_model_test.cc quantize_test.cc stems_test.cc synthetic_run_test.cc
                  LIBRARIES enc8_test_support)
