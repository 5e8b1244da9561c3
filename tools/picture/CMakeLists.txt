include(${PROJECT_SOURCE_DIR}/cmake/picture_decoders.cmake)

enc8_tool_library(enc8_picture
  bmp.cc draw.cc font.cc gif.cc jpeg.cc jpeg_writer.cc orientation.cc picture.cc png.cc preparation.cc
  stored_picture.cc webp.cc)
target_include_directories(enc8_picture PUBLIC ${PROJECT_SOURCE_DIR}/lib)  # the runtime's own code resizes
target_link_libraries(enc8_picture PUBLIC enc8 enc8_io PRIVATE enc8_jpeg enc8_png enc8_stb enc8_webp)
