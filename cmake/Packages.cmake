# `cpack` makes a tarball and a .deb of the program, with flatlite_add_model. The libraries stay
# out, since they fit only the versions of Abseil and protobuf that they were built with.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${flatlite_BINARY_DIR};flatlite;program;/")
set(CPACK_PACKAGE_CONTACT "The flatlite developers")
string(TOLOWER "flatlite-${flatlite_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It quantizes them to int8, checks their size and accuracy, and runs them.")
if(NOT FLATLITE_STATIC_PROGRAM)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

include(CPack)
