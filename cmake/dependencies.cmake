# The pinned sources. enc8_fetch(<name>) sets enc8_<name>_SOURCE_DIR from the first of:
#   1. FETCHCONTENT_SOURCE_DIR_ENC8_<NAME>, or the archive in the folder that $ENC8_ARCHIVES names;
#   2. Debian's source archive, where apt has a Debian mirror;
#   3. the upstream repository.
# No dependency's own CMake project is run: enc8 compiles the files it needs, and leaves the cache alone.

include(FetchContent)

set(ENC8_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where downloads are kept")

macro(enc8_pin name repository revision debian_path sha256)
  set(enc8_pin_${name} ${repository} ${revision} ${debian_path} ${sha256})
endmacro()

enc8_pin(xnnpack google/XNNPACK 4ea82e595b36106653175dcb04b2aa532660d0d8
  x/xnnpack/xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz
  90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99)
enc8_pin(pthreadpool Maratyszcza/pthreadpool 560c60d342a76076f0557a3946924c6478470044
  p/pthreadpool/pthreadpool_0.0~git20240616.560c60d.orig.tar.xz
  4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708)
enc8_pin(fxdiv Maratyszcza/FXdiv b408327ac2a15ec3e43352421954f5b1967701d1
  f/fxdiv/fxdiv_0.0~git20200417.b408327.orig.tar.xz
  7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b)
enc8_pin(flatbuffers google/flatbuffers v23.5.26
  f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz
  0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b)
enc8_pin(highway google/highway 1.2.0
  h/highway/highway_1.2.0.orig.tar.gz
  7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
enc8_pin(xxhash Cyan4973/xxHash v0.8.3
  x/xxhash/xxhash_0.8.3.orig.tar.gz
  aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
enc8_pin(catch2 catchorg/Catch2 v3.7.1
  c/catch2/catch2_3.7.1.orig.tar.gz
  c991b247a1a0d7bb9c39aa35faf0fe9e19764213f28ffba3109388e62ee0269c)
enc8_pin(cli11 CLIUtils/CLI11 v2.4.1
  c/cli11/cli11_2.4.1+ds.orig.tar.xz
  0b8fbf2398875f15f30a675c7f412123a2aaa38df2863e991de72004fd5f1292)
enc8_pin(json nlohmann/json v3.11.3
  n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz
  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
enc8_pin(stb nothings/stb 5c20573
  libs/libstb/libstb_0.0~git20241109.5c20573+ds.orig.tar.xz
  a3a5820445a7dd063516bb542a5cd54ced8efc9c5a30bfbaae1bab6dec2c1a74)
enc8_pin(utf8proc JuliaStrings/utf8proc v2.9.0
  u/utf8proc/utf8proc_2.9.0.orig.tar.gz
  18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1)

# Leaves `archive` absent if no mirror has it.
function(enc8_download_from_debian path sha256 archive)
  execute_process(COMMAND apt-get indextargets --format "$(REPO_URI)" "Label: Debian"
                  OUTPUT_VARIABLE mirrors ERROR_QUIET)
  if(NOT mirrors)  # Labels are unknown until `apt-get update` has run.
    execute_process(COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)"
                    OUTPUT_VARIABLE mirrors ERROR_QUIET)
  endif()
  string(REGEX MATCHALL "https?://[^\n]*/debian/" mirrors "${mirrors}")
  list(REMOVE_DUPLICATES mirrors)
  foreach(mirror IN LISTS mirrors)
    file(DOWNLOAD ${mirror}pool/main/${path} ${archive}.part INACTIVITY_TIMEOUT 120)
    file(SHA256 ${archive}.part found)
    if(found STREQUAL sha256)
      file(RENAME ${archive}.part ${archive})
      return()
    endif()
    file(REMOVE ${archive}.part)
  endforeach()
endfunction()

function(enc8_fetch name)
  list(POP_FRONT enc8_pin_${name} repository revision debian_path sha256)
  cmake_path(GET debian_path FILENAME file)
  string(TOUPPER ${name} upper_name)

  set(archive ${ENC8_DOWNLOADS}/${file})
  if(DEFINED ENV{ENC8_ARCHIVES} AND EXISTS $ENV{ENC8_ARCHIVES}/${file})
    file(REAL_PATH $ENV{ENC8_ARCHIVES}/${file} archive)
  elseif(NOT EXISTS ${archive} AND NOT FETCHCONTENT_SOURCE_DIR_ENC8_${upper_name})
    message(STATUS "Fetching ${repository} ${revision}")
    enc8_download_from_debian(${debian_path} ${sha256} ${archive})
  endif()

  if(EXISTS ${archive})
    set(origin URL ${archive} URL_HASH SHA256=${sha256})
  else()
    set(origin GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${revision})
  endif()
  FetchContent_Declare(enc8_${name} ${origin} SOURCE_SUBDIR no-cmake-project)
  FetchContent_MakeAvailable(enc8_${name})
  set(enc8_${name}_SOURCE_DIR ${enc8_${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Defines the target enc8_<name> for a dependency that is used through its headers alone.
function(enc8_header_library name include_dir)
  enc8_fetch(${name})
  add_library(enc8_${name} INTERFACE)
  target_include_directories(enc8_${name} SYSTEM INTERFACE ${enc8_${name}_SOURCE_DIR}/${include_dir})
  set(enc8_${name}_SOURCE_DIR ${enc8_${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()
