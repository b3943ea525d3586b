cmake_minimum_required(VERSION 3.20)
project(flatlite_example LANGUAGES CXX)

find_package(flatlite 0.1 REQUIRED)

# Converted while building, and compiled into `classify`.
set(demo "${CMAKE_CURRENT_SOURCE_DIR}/../../testdata/fashion_cnn")
flatlite_add_model(fashion EMBED
  MODEL "${demo}/model"
  QUANTIZE int8
  CALIBRATION "${demo}/calibration.npy"
  OPTIONS --batch-size 1 --max-size 100kB)

add_executable(classify classify.cc)
target_link_libraries(classify PRIVATE fashion flatlite::runtime)

add_executable(quantize quantize.cc)
target_link_libraries(quantize PRIVATE flatlite::converter)
