# The licences of flatlite and of the libraries that its program holds.

# Where the system has the notice of each dependency that it supplies, as NAME=DEBIAN_PACKAGE.
set(flatlite_debian_packages abseil=libabsl-dev cli11=libcli11-dev csv=libcsv-dev
  flatbuffers=libflatbuffers-dev fp16=libfp16-dev highway=libhwy-dev jpeg=libjpeg-dev
  json=nlohmann-json3-dev minizip=libminizip-dev png=libpng-dev protobuf=libprotobuf-dev
  rhash=librhash-dev snappy=libsnappy-dev toml=libtomlplusplus-dev utfcpp=libutfcpp-dev
  xxhash=libxxhash-dev zlib=zlib1g-dev)

# Sets `notices` to NAME=PATH for what a static program takes from the system, if it has the file.
function(flatlite_system_notices)
  get_property(built GLOBAL PROPERTY FLATLITE_BUILT)
  if("zlib" IN_LIST built)
    list(APPEND built minizip)  # It comes in zlib's source.
  endif()
  set(wanted "")
  if(MINGW)
    list(APPEND wanted mingw=/usr/share/doc/mingw-w64-common/copyright)
  elseif(LINUX)
    # Debian's notices only refer to the LGPL. Red Hat's systems keep theirs in a folder of its own.
    list(APPEND wanted glibc=/usr/share/doc/libc6-dev/copyright
      glibc=/usr/share/common-licenses/LGPL-2.1 glibc=/usr/share/licenses/glibc/COPYING.LIB
      glibc=/usr/share/licenses/glibc/LICENSES libstdc++=/usr/share/doc/libstdc++6/copyright)
    foreach(row IN LISTS flatlite_debian_packages)
      string(REGEX MATCH "(.*)=(.*)" row "${row}")
      if(NOT CMAKE_MATCH_1 IN_LIST built)
        list(APPEND wanted "${CMAKE_MATCH_1}=/usr/share/doc/${CMAKE_MATCH_2}/copyright")
      endif()
    endforeach()
  endif()
  set(notices "")
  foreach(notice IN LISTS wanted)
    string(REGEX REPLACE ".*=" "" file "${notice}")
    if(EXISTS "${file}")
      list(APPEND notices "${notice}")
    endif()
  endforeach()
  return(PROPAGATE notices)
endfunction()

function(flatlite_install_notices destination)
  install(FILES LICENSE DESTINATION "${destination}" RENAME copyright COMPONENT program)
  set(notices "")
  if(FLATLITE_STATIC_PROGRAM)
    flatlite_system_notices()
  endif()
  get_property(from_source GLOBAL PROPERTY FLATLITE_NOTICES)
  foreach(notice IN LISTS from_source notices)
    string(REGEX MATCH "^([^=]*)=(.*)" notice "${notice}")
    set(folder "${destination}/libraries/${CMAKE_MATCH_1}")
    cmake_path(GET CMAKE_MATCH_2 FILENAME name)
    # A link would be installed as a link.
    file(REAL_PATH "${CMAKE_MATCH_2}" file)
    install(FILES "${file}" DESTINATION "${folder}" RENAME "${name}" COMPONENT program)
  endforeach()
endfunction()
