# CPack runs this on the installed files. It rearranges those of the .deb as Debian's policy asks.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
set(doc "${share}/doc/flatlite")

# Debian has the licence's text once, for all packages.
file(REMOVE "${doc}/copyright")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/copyright" DESTINATION "${doc}" NO_SOURCE_PERMISSIONS)

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog" "flatlite (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * CHANGELOG.md, in flatlite's sources, lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip --best --no-name "${doc}/changelog" ${pages}
  COMMAND_ERROR_IS_FATAL ANY)

if(EXISTS "${share}/zsh")
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
endif()

if(NOT CPACK_DEBIAN_PACKAGE_SHLIBDEPS)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" "${share}/lintian/overrides/flatlite"
    COPYONLY NO_SOURCE_PERMISSIONS)
endif()
