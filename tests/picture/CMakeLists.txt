enc8_test(picture SOURCES decode_test.cc draw_test.cc preparation_test.cc LIBRARIES enc8_picture enc8_zlib)
