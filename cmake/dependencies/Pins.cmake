# The source of each dependency. FETCHCONTENT_SOURCE_DIR_FLATLITE_<NAME> names a folder to use instead.

include(FetchContent)

# Naming a folder that does not exist keeps FetchContent from running the project's own CMake.
function(flatlite_pin name url sha256)
  FetchContent_Declare(flatlite_${name} URL "${url}" URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
endfunction()

flatlite_pin(abseil https://github.com/abseil/abseil-cpp/releases/download/20260526.0/abseil-cpp-20260526.0.tar.gz
  6e1aee535473414164bf83e4ebc40240dec71a4701f8a642d906e95bea1aea0c)
flatlite_pin(cli11 https://github.com/CLIUtils/CLI11/archive/v2.4.1.tar.gz
  73b7ec52261ce8fe980a29df6b4ceb66243bb0b779451dbd3d014cfec9fdbb58)
flatlite_pin(csv https://downloads.sourceforge.net/project/libcsv/libcsv/libcsv-3.0.3/libcsv-3.0.3.tar.gz
  d9c0431cb803ceb9896ce74f683e6e5a0954e96ae1d9e4028d6e0f967bebd7e4)
flatlite_pin(flatbuffers https://github.com/google/flatbuffers/archive/v23.5.26.tar.gz
  1cce06b17cddd896b6d73cc047e36a254fb8df4d7ea18a46acf16c4c0cd3f3f3)
flatlite_pin(fp16 https://github.com/Maratyszcza/FP16/archive/4dfe081cf6bcd15db339cf2680b9281b8451eeb3.zip
  d973501a40c55126b31accc2d9f08d931ec3cc190c0430309a5e341d3c0ce32a)
flatlite_pin(googletest https://github.com/google/googletest/releases/download/v1.16.0/googletest-1.16.0.tar.gz
  78c676fc63881529bf97bf9d45948d905a66833fbfa5318ea2cd7478cb98f399)
flatlite_pin(highway https://github.com/google/highway/archive/1.3.0.tar.gz
  07b3c1ba2c1096878a85a31a5b9b3757427af963b1141ca904db2f9f4afe0bc2)
flatlite_pin(jpeg https://github.com/libjpeg-turbo/libjpeg-turbo/releases/download/3.1.3/libjpeg-turbo-3.1.3.tar.gz
  075920b826834ac4ddf97661cc73491047855859affd671d52079c6867c1c6c0)
flatlite_pin(json https://github.com/nlohmann/json/archive/v3.11.3.tar.gz
  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
flatlite_pin(png https://github.com/pnggroup/libpng/archive/refs/tags/v1.6.59.tar.gz
  2540302a1844ad2b2b501977abecfa850f265f97b78f065a712ab4074a89f5b5)
flatlite_pin(protobuf https://github.com/protocolbuffers/protobuf/archive/v3.21.12.tar.gz
  930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53)
flatlite_pin(rhash https://github.com/rhash/RHash/archive/refs/tags/v1.4.5.tar.gz
  6db837e7bbaa7c72c5fd43ca5af04b1d370c5ce32367b9f6a1f7b49b2338c09a)
flatlite_pin(snappy https://github.com/google/snappy/archive/refs/tags/1.2.2.tar.gz
  90f74bc1fbf78a6c56b3c4a082a05103b3a56bb17bca1a27e052ea11723292dc)
flatlite_pin(toml https://github.com/marzer/tomlplusplus/archive/refs/tags/v3.4.0.tar.gz
  8517f65938a4faae9ccf8ebb36631a38c1cadfb5efa85d9a72e15b9e97d25155)
flatlite_pin(utfcpp https://github.com/nemtrif/utfcpp/archive/v4.0.5.tar.gz
  ffc668a310e77607d393f3c18b32715f223da1eac4c4d6e0579a11df8e6b59cf)
flatlite_pin(xxhash https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz
  aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
flatlite_pin(zlib https://github.com/madler/zlib/releases/download/v1.3.2/zlib-1.3.2.tar.gz
  bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16)
