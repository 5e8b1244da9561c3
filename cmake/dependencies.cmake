# The pinned sources. Each has its repository on GitHub and a commit, then Debian's archive of the same version,
# as a path in the pool and a SHA-256. A source is fetched only when a target needs it.

include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)

# The runtime
enc8_pin(xnnpack google/XNNPACK 4ea82e595b36106653175dcb04b2aa532660d0d8
  x/xnnpack/xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz
  90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99)
enc8_pin(pthreadpool Maratyszcza/pthreadpool 560c60d342a76076f0557a3946924c6478470044
  p/pthreadpool/pthreadpool_0.0~git20240616.560c60d.orig.tar.xz
  4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708)
enc8_pin(flatbuffers google/flatbuffers 0100f6a5779831fa7a651e4b67ef389a8752bd9b
  f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz
  0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b)
enc8_pin(highway google/highway 457c891775a7397bdb0376bb1031e6e027af1c48
  h/highway/highway_1.2.0.orig.tar.gz
  7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
enc8_pin(xxhash Cyan4973/xxHash e626a72bc2321cd320e953a0ccf1584cad60f363
  x/xxhash/xxhash_0.8.3.orig.tar.gz
  aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)

# The tokenizer
enc8_pin(utf8proc JuliaStrings/utf8proc 34db3f7954e9298e89f42641ac78e0450f80a70d
  u/utf8proc/utf8proc_2.9.0.orig.tar.gz
  18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1)

# The tools
enc8_pin(cli11 CLIUtils/CLI11 f4d0731cebb123ff0ace712c099dffbcd2c58e5a
  c/cli11/cli11_2.4.1+ds.orig.tar.xz
  0b8fbf2398875f15f30a675c7f412123a2aaa38df2863e991de72004fd5f1292)
enc8_pin(json nlohmann/json 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03
  n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz
  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
enc8_pin(jpeg libjpeg-turbo/libjpeg-turbo 3b19db4e6e7493a748369974819b4c5fa84c7614
  libj/libjpeg-turbo/libjpeg-turbo_2.1.5.orig.tar.gz
  254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c)
enc8_pin(png pnggroup/libpng ea127968204cc5d10f3fc9250c306b9e8cbd9b80
  libp/libpng1.6/libpng1.6_1.6.48.orig.tar.gz
  b17e99026055727e8cba99160c3a9a7f9af788e9f786daeadded5a42243f1dd0)
enc8_pin(zlib madler/zlib 51b7f2abdade71cd9bb0e7a373ef2610ec6f9daf
  z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
  60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb)
enc8_pin(webp webmproject/libwebp a4d7a715337ded4451fec90ff8ce79728e04126c
  libw/libwebp/libwebp_1.5.0.orig.tar.gz
  7d6fab70cf844bf6769077bd5d7a74893f8ffd4dfb42861745750c63c2a5c92c)
enc8_pin(stb nothings/stb 5c205738c191bcb0abc65c4febfa9bd25ff35234
  libs/libstb/libstb_0.0~git20241109.5c20573+ds.orig.tar.xz
  a3a5820445a7dd063516bb542a5cd54ced8efc9c5a30bfbaae1bab6dec2c1a74)

# The tests
enc8_pin(catch2 catchorg/Catch2 fa43b77429ba76c462b1898d6cd2f2d7a9416b14
  c/catch2/catch2_3.7.1.orig.tar.gz
  c991b247a1a0d7bb9c39aa35faf0fe9e19764213f28ffba3109388e62ee0269c)
