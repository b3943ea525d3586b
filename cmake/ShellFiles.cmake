# Installs the manual page and the shells' completions, which the program itself prints.

if(NOT CMAKE_CROSSCOMPILING OR (CMAKE_CROSSCOMPILING_EMULATOR AND NOT FLATLITE_PROGRAM))
  set(printer ${flatlite_program})
elseif(FLATLITE_PROGRAM)
  set(printer "${FLATLITE_PROGRAM}")
else()
  message(WARNING "The manual page and the completions will not be installed. For a cross build, "
    "set CMAKE_CROSSCOMPILING_EMULATOR, or FLATLITE_PROGRAM to a flatlite that runs here")
  return()
endif()

set(shell_files "")
macro(flatlite_install_printed name destination)
  set(printed "${flatlite_BINARY_DIR}/shell/${name}")
  # Renamed once it is whole, so that a failure leaves nothing that looks up to date.
  add_custom_command(OUTPUT "${printed}" DEPENDS "${printer}" VERBATIM
    COMMAND "${printer}" ${ARGN} > "${printed}.part"
    COMMAND "${CMAKE_COMMAND}" -E rename "${printed}.part" "${printed}")
  install(FILES "${printed}" DESTINATION "${destination}" COMPONENT program)
  list(APPEND shell_files "${printed}")
endmacro()

file(MAKE_DIRECTORY "${flatlite_BINARY_DIR}/shell")
set(share "${CMAKE_INSTALL_DATAROOTDIR}")
flatlite_install_printed(flatlite.1 "${CMAKE_INSTALL_MANDIR}/man1" --man)
flatlite_install_printed(flatlite "${share}/bash-completion/completions" --completions bash)
flatlite_install_printed(_flatlite "${share}/zsh/site-functions" --completions zsh)
flatlite_install_printed(flatlite.fish "${share}/fish/vendor_completions.d" --completions fish)

add_custom_target(flatlite_shell_files ALL DEPENDS ${shell_files})
add_dependencies(flatlite_product flatlite_shell_files)
