include(${PROJECT_SOURCE_DIR}/cmake/picture_decoders.cmake)

enc8_tool_library(enc8_picture
  bmp.cc gif.cc jpeg.cc orientation.cc picture.cc png.cc preparation.cc resize.cc stored_picture.cc webp.cc)
target_link_libraries(enc8_picture PUBLIC enc8_io PRIVATE enc8_jpeg enc8_png enc8_stb enc8_webp)
