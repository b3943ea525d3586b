# `cpack` makes an archive of the program, with flatlite_add_model, and for Linux a .deb too. The
# libraries stay out, since they fit only the versions of Abseil and protobuf they were built with.

set(FLATLITE_MAINTAINER "The flatlite developers <flatlite@example.invalid>" CACHE STRING
  "Who answers for the .deb, as NAME <ADDRESS>")

if(WIN32)
  set(CPACK_GENERATOR ZIP)
elseif(LINUX)
  set(CPACK_GENERATOR TGZ DEB)
else()
  set(CPACK_GENERATOR TGZ)
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS "${flatlite_BINARY_DIR};flatlite;program;/")
set(CPACK_PACKAGE_CONTACT "${FLATLITE_MAINTAINER}")
string(TOLOWER "flatlite-${flatlite_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It quantizes them to int8, checks their size and accuracy, and runs them.")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/debian/Layout.cmake")
# CPack would name the processor that builds, and not the one that is built for.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
if(NOT FLATLITE_STATIC_PROGRAM)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

include(CPack)
