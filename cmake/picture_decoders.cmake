# The decoding halves of libjpeg-turbo, libpng, zlib and libwebp, unmodified. They are built as plain C, which
# needs no assembler and gives the same pixels as their vector code does.

# Defines the library enc8_<name> from C files of that dependency, named without their extension. Headers that its
# own build would generate go in ${generated}/<name>.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
macro(enc8_decoder_library name)
  enc8_fetch(${name})
  add_library(enc8_${name} STATIC)
  foreach(file ${ARGN})
    target_sources(enc8_${name} PRIVATE ${enc8_${name}_SOURCE_DIR}/${file}.c)
  endforeach()
  target_include_directories(enc8_${name} SYSTEM PUBLIC ${generated}/${name} ${enc8_${name}_SOURCE_DIR})
  # Their error handlers may not return, and ours throw. -fexceptions lets that pass through C.
  # -fwrapv defines the overflow that a damaged file can cause in their transforms.
  target_compile_options(enc8_${name} PRIVATE -O2 -w -fexceptions -fwrapv)
endmacro()

enc8_decoder_library(jpeg
  jaricom jcomapi jdapimin jdapistd jdarith jdatasrc jdcoefct jdcolor jddctmgr jdhuff jdinput jdmainct jdmarker
  jdmaster jdmerge jdphuff jdpostct jdsample jerror jidctflt jidctfst jidctint jidctred jmemmgr jmemnobs jquant1
  jquant2 jsimd_none jutils)
block()  # the variables of its templates
  set(VERSION 2.1.5)
  set(LIBJPEG_TURBO_VERSION_NUMBER 2001005)
  set(JPEG_LIB_VERSION 62)
  set(BITS_IN_JSAMPLE 8)
  set(D_ARITH_CODING_SUPPORTED ON)
  set(MEM_SRCDST_SUPPORTED ON)
  set(WITH_SIMD OFF)
  set(INLINE inline)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  foreach(header jconfig.h jconfigint.h jversion.h)
    configure_file(${enc8_jpeg_SOURCE_DIR}/${header}.in ${generated}/jpeg/${header})
  endforeach()
endblock()

enc8_decoder_library(zlib adler32 crc32 inffast inflate inftrees zutil)

enc8_decoder_library(png png pngerror pngget pngmem pngread pngrio pngrtran pngrutil pngset pngtrans)
target_compile_definitions(enc8_png PRIVATE PNG_ARM_NEON_OPT=0)
target_link_libraries(enc8_png PRIVATE enc8_zlib m)
file(STRINGS ${enc8_png_SOURCE_DIR}/scripts/pnglibconf.h.prebuilt png_options REGEX "^#")
list(FILTER png_options EXCLUDE REGEX "_(WRITE|SAVE_INT|SIMPLIFIED|PROGRESSIVE)_")
list(JOIN png_options "\n" png_options)
file(CONFIGURE OUTPUT ${generated}/png/pnglibconf.h CONTENT "${png_options}\n")

enc8_decoder_library(webp
  src/dec/alpha_dec src/dec/buffer_dec src/dec/frame_dec src/dec/io_dec src/dec/quant_dec src/dec/tree_dec
  src/dec/vp8_dec src/dec/vp8l_dec src/dec/webp_dec
  src/demux/anim_decode src/demux/demux
  src/dsp/alpha_processing src/dsp/cpu src/dsp/dec src/dsp/dec_clip_tables src/dsp/filters src/dsp/lossless
  src/dsp/rescaler src/dsp/upsampling src/dsp/yuv
  src/utils/bit_reader_utils src/utils/color_cache_utils src/utils/huffman_utils src/utils/palette
  src/utils/quant_levels_dec_utils src/utils/random_utils src/utils/rescaler_utils src/utils/thread_utils
  src/utils/utils)
target_include_directories(enc8_webp SYSTEM INTERFACE ${enc8_webp_SOURCE_DIR}/src)
# Given a config.h, libwebp uses only the instruction sets that it names. WEBP_USE_THREAD puts a lock around the
# filling of its tables.
target_compile_definitions(enc8_webp PRIVATE HAVE_CONFIG_H)
file(CONFIGURE OUTPUT ${generated}/webp/src/webp/config.h CONTENT "#define WEBP_USE_THREAD 1\n")
target_link_libraries(enc8_webp PRIVATE -pthread)

enc8_header_library(stb .)
