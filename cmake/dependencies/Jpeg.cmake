# Gives flatlite_jpeg.

# Without libjpeg-turbo's SIMD code, which needs an assembler and gives the same pixels.
function(flatlite_build_jpeg source)
  set(JPEG_LIB_VERSION 62)
  set(VERSION 3.1.3)
  set(LIBJPEG_TURBO_VERSION_NUMBER 3001003)
  set(COPYRIGHT_YEAR 1991-2025)
  set(CMAKE_PROJECT_NAME libjpeg-turbo)
  set(C_ARITH_CODING_SUPPORTED ON)
  set(D_ARITH_CODING_SUPPORTED ON)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  set(INLINE inline)
  # A project that includes flatlite may use these names.
  foreach(variable BUILD HIDDEN THREAD_LOCAL WITH_SIMD HAVE_BUILTIN_CTZL HAVE_INTRIN_H)
    set(${variable} "")
  endforeach()
  set(generated "${flatlite_BINARY_DIR}/dependencies/jpeg")
  foreach(header jconfig.h jconfigint.h jversion.h)
    configure_file("${source}/src/${header}.in" "${generated}/${header}")
  endforeach()

  # These are only included by other files, or belong to other programs.
  set(others "jccolext|jdcolext|jdcol565|jdmrgext|jdmrg565|jstdhuff|jcstest|jpegtran|j[a-z]*-tj")
  # A file with wrappers is compiled through them, once for each depth of samples.
  file(GLOB wrapped RELATIVE "${source}/src/wrapper" "${source}/src/wrapper/j*-8.c")
  list(TRANSFORM wrapped REPLACE "-8\\.c$" "")
  list(JOIN wrapped "|" wrapped)
  flatlite_c_library(jpeg "${source}/src" SOURCES j*.c wrapper/j*.c EXCEPT "${others}|${wrapped}"
    INCLUDE "${generated}")
endfunction()

flatlite_find(jpeg HEADER jpeglib.h LIBRARY jpeg)
if(found)
  find_package(JPEG REQUIRED)
  flatlite_from_system(jpeg JPEG::JPEG)
  list(APPEND flatlite_converter_packages JPEG)
else()
  flatlite_fetch(jpeg LICENSE.md README.ijg)
  flatlite_build_jpeg("${source}")
endif()
