# What `cmake --install` installs, in the components program, runtime and converter.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/Notices.cmake)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/flatlite")

function(flatlite_install_export component)
  install(EXPORT flatlite-${component} NAMESPACE flatlite:: DESTINATION "${package_dir}"
    COMPONENT ${component})
endfunction()

# Installs flatlite::NAME, with those of its archives that no earlier call has installed.
function(flatlite_install_library name)
  flatlite_linked_libraries(flatlite_api_${name} own)
  foreach(library flatlite_api_${name} ${own})
    get_target_property(installed ${library} EXPORT_NAME)
    if(NOT installed)
      string(REPLACE "flatlite_" "internal_" exported ${library})
      set_target_properties(${library} PROPERTIES EXPORT_NAME ${exported})
      install(TARGETS ${library} EXPORT flatlite-${name}
        ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}/flatlite" COMPONENT ${name})
    endif()
  endforeach()
  set_target_properties(flatlite_public_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS flatlite_public_${name} EXPORT flatlite-${name}
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  flatlite_install_export(${name})

  set(packages "${flatlite_BINARY_DIR}/flatlite-${name}-packages.txt")
  list(JOIN flatlite_${name}_packages "\n" lines)
  file(WRITE "${packages}" "${lines}\n")
  install(FILES "${packages}" DESTINATION "${package_dir}" COMPONENT ${name})
endfunction()

# A wheel holds only the program, inside the Python package.
if(SKBUILD)
  install(TARGETS ${flatlite_program} DESTINATION flatlite/bin)
  flatlite_install_notices(flatlite/licences)
  return()
endif()

flatlite_install_library(runtime)
install(DIRECTORY include/flatlite TYPE INCLUDE COMPONENT runtime)

# Not tied to one size of pointer, so that a cross build for a microcontroller finds the program.
write_basic_package_version_file(flatlite-config-version.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
foreach(component runtime program)
  install(FILES cmake/flatlite-config.cmake cmake/FlatliteAddModel.cmake
    "${flatlite_BINARY_DIR}/flatlite-config-version.cmake"
    DESTINATION "${package_dir}" COMPONENT ${component})
endforeach()

if(NOT FLATLITE_RUNTIME_ONLY)
  flatlite_install_library(converter)
  set_target_properties(${flatlite_program} PROPERTIES EXPORT_NAME program)
  install(TARGETS ${flatlite_program} EXPORT flatlite-program COMPONENT program)
  flatlite_install_export(program)
  flatlite_install_notices("${CMAKE_INSTALL_DATAROOTDIR}/doc/flatlite")
  if(NOT WIN32)
    include(cmake/ShellFiles.cmake)
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()
