# Builds and tests all that a release consists of, and keeps it as artifacts. It publishes nothing.
# The repository variable FLATLITE_MAINTAINER, as NAME <ADDRESS>, names who answers for the .deb.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  MACOSX_DEPLOYMENT_TARGET: "14.0"

jobs:
  programs:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"

      - name: Build the wheel, and convert a model with it
        run: |
          python -m pip install --constraint tests/packaging/requirements.txt cibuildwheel twine
          python -m cibuildwheel --output-dir dist
          python -m twine check --strict dist/*.whl
      - name: Convert a model with the same wheel on musl
        if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD:/project:ro" python:3.12-alpine sh -ec '
            pip install /project/dist/*.whl
            python /project/examples/python/quantize.py out.tflite'

      - name: Build the archive
        env:
          MAINTAINER: ${{ vars.FLATLITE_MAINTAINER }}
        run: |
          cmake -S . -B build -DFLATLITE_BUILD_TESTS=OFF -DFLATLITE_BUILD_DEPENDENCIES=all \
            ${MAINTAINER:+"-DFLATLITE_MAINTAINER=$MAINTAINER"}
          cmake --build build --config Release --parallel 3
          cpack --config build/CPackConfig.cmake -C Release -B dist
          rm -r dist/_CPack_Packages
      - name: Convert a model with the archive
        run: |
          shopt -s nullglob
          mkdir unpacked
          (cd unpacked && cmake -E tar xf ../dist/*.{tar.gz,zip})
          python scripts/demo.py unpacked/*/bin/flatlite* unpacked/demo

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: flatlite-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  sources:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Build the source archive
        run: |
          python -m pip install --constraint tests/packaging/requirements.txt build twine
          python -m build --sdist
          python -m twine check --strict dist/*
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: flatlite-sources
          path: dist
          if-no-files-found: error
