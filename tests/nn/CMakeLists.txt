enc8_test(nn SOURCES attention_test.cc memory_plan_test.cc platform_test.cc LIBRARIES enc8_test_support)
