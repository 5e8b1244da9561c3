enc8_test(detector SOURCES convolution_test.cc detector_test.cc limits_test.cc LIBRARIES enc8_test_support)
