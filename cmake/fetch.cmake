# enc8_fetch(<name>) sets enc8_<name>_SOURCE_DIR to a source tree that dependencies.cmake pins. That is
# FETCHCONTENT_SOURCE_DIR_ENC8_<NAME> if it is set. Otherwise it is a folder in ENC8_DOWNLOADS, which builds may
# share, filled once from the first of:
#   1. the archive in the folder that $ENC8_ARCHIVES names;
#   2. Debian's source archive, where apt has a Debian mirror;
#   3. the upstream repository, of which only the pinned commit is fetched.
# enc8 compiles the files that it needs itself, so no dependency's CMake project can touch an app's settings.

set(ENC8_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where downloads are kept")

macro(enc8_pin name repository commit debian_path sha256)
  set(enc8_pin_${name} ${repository} ${commit} ${debian_path} ${sha256})
endmacro()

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

function(enc8_unpack archive sha256 work tree)
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} has the SHA-256 ${found}, and should have ${sha256}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${work}/unpacked)
  file(GLOB top ${work}/unpacked/*)
  list(LENGTH top count)
  if(count GREATER 1)  # the archive has no folder around its files
    set(top ${work}/unpacked)
  endif()
  file(RENAME ${top} ${tree})
endfunction()

function(enc8_check_out url commit work tree)
  file(MAKE_DIRECTORY ${work}/files)
  foreach(command "init;--quiet" "fetch;--quiet;--depth=1;${url};${commit}" "checkout;--quiet;${commit}")
    execute_process(COMMAND git --git-dir=${work}/git --work-tree=. ${command}
                    WORKING_DIRECTORY ${work}/files RESULT_VARIABLE failure)
    if(failure)
      message(FATAL_ERROR "git could not fetch ${commit} from ${url} (${failure}). "
                          "docs/integrating.md says how to build offline.")
    endif()
  endforeach()
  file(RENAME ${work}/files ${tree})
endfunction()

# The tree appears whole, by a rename, so a fetch that is interrupted leaves nothing that a later build trusts.
function(enc8_download tree repository commit debian_path sha256)
  file(LOCK ${ENC8_DOWNLOADS} DIRECTORY GUARD FUNCTION)
  if(EXISTS ${tree})  # another build made it while this one waited
    return()
  endif()
  message(STATUS "Fetching ${repository} ${commit}")
  set(work ${tree}.part)
  file(REMOVE_RECURSE ${work})

  cmake_path(GET debian_path FILENAME file)
  set(archive ${ENC8_DOWNLOADS}/${file})
  if(DEFINED ENV{ENC8_ARCHIVES} AND EXISTS $ENV{ENC8_ARCHIVES}/${file})
    file(REAL_PATH $ENV{ENC8_ARCHIVES}/${file} archive)
  elseif(NOT EXISTS ${archive})
    enc8_download_from_debian(${debian_path} ${sha256} ${archive})
  endif()

  if(EXISTS ${archive})
    enc8_unpack(${archive} ${sha256} ${work} ${tree})
  else()
    enc8_check_out(https://github.com/${repository}.git ${commit} ${work} ${tree})
  endif()
  file(REMOVE_RECURSE ${work})
endfunction()

function(enc8_fetch name)
  string(TOUPPER ${name} upper_name)
  set(tree ${FETCHCONTENT_SOURCE_DIR_ENC8_${upper_name}})
  if(NOT tree)
    list(GET enc8_pin_${name} 1 commit)
    set(tree ${ENC8_DOWNLOADS}/${name}-${commit})
    if(NOT EXISTS ${tree})
      enc8_download(${tree} ${enc8_pin_${name}})
    endif()
  endif()
  file(REAL_PATH ${tree} tree)
  set(enc8_${name}_SOURCE_DIR ${tree} PARENT_SCOPE)
endfunction()

# Defines the target enc8_<name> for a dependency that is used through its headers alone.
function(enc8_header_library name include_dir)
  enc8_fetch(${name})
  add_library(enc8_${name} INTERFACE)
  target_include_directories(enc8_${name} SYSTEM INTERFACE ${enc8_${name}_SOURCE_DIR}/${include_dir})
  set(enc8_${name}_SOURCE_DIR ${enc8_${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()
