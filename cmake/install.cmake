# What `cmake --install` and CPack's tarball hold. Every file finds the others by a relative path, so the
# installed tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(libraries enc8)
if(ENC8_TEXT)
  list(APPEND libraries enc8_text)
endif()
if(ENC8_SHARED)
  list(APPEND libraries enc8_c)
endif()
install(TARGETS ${libraries} EXPORT enc8 INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY lib/include/ TYPE INCLUDE)
install(FILES LICENSE THIRD_PARTY_NOTICES.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/enc8)
if(ENC8_TOOLS)
  install(TARGETS enc8_tool)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/enc8)
install(EXPORT enc8 NAMESPACE enc8:: FILE enc8-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(enc8-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/enc8-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM ENC8_SYSTEM_LIBRARIES REPLACE "^m$" -lm OUTPUT_VARIABLE system_libraries)
list(JOIN system_libraries " " system_libraries)
foreach(library IN LISTS libraries)
  configure_file(cmake/${library}.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
  set(CPACK_PACKAGE_FILE_NAME enc8-${PROJECT_VERSION}-${ENC8_ARCHITECTURE})
  include(CPack)
endif()
