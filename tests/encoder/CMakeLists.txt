enc8_test(encoder
  SOURCES arguments_test.cc memory_test.cc promises_test.cc properties_test.cc pytorch_test.cc
  LIBRARIES enc8_test_support enc8_isa_test)

if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  enc8_test(footprint SOURCES footprint_test.cc LIBRARIES enc8_test_support)
endif()

enc8_test(detr SOURCES detr_test.cc LIBRARIES enc8_test_support)
set_tests_properties(detr PROPERTIES FIXTURES_REQUIRED detr_weights ENVIRONMENT ENC8_DEMO_DIR=${ENC8_DEMO_DIR})
