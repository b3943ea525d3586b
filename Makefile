# Shortcuts that also install what they need on Debian 12. Plain CMake works too: see CONTRIBUTING.md.

BUILD ?= build
JOBS ?= $(shell nproc)
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flatlite

BUILD_PACKAGES := $(shell cat apt-packages.txt)
PYTHON_PACKAGES := python3-venv
# The first holds a Vulkan driver that runs on the CPU.
DEVICE_PACKAGES := chromium-common libvulkan1
MEDIAPIPE_PACKAGES := libegl1 libgl1 libgles2 libglib2.0-0 util-linux
PACKAGING_PACKAGES := fish git lintian make man-db zsh
ARM_PACKAGES := g++-aarch64-linux-gnu qemu-user
WINDOWS_PACKAGES := g++-mingw-w64-x86-64-posix wine wine64
LINT_PACKAGES := clang-format clang-tidy g++-mingw-w64-x86-64-posix git shellcheck

# $(call venv,REQUIREMENTS) is the environment for that list: a changed list gets a new one.
venv = $(CACHE)/venv-$(firstword $(shell cat $(1) | cksum))
PEERS_REQUIREMENTS := tests/conformance/requirements.txt
DEVICE_REQUIREMENTS := tests/conformance/device_requirements.txt
QUANTIZER_REQUIREMENTS := tests/conformance/quantizer_requirements.txt
MEDIAPIPE_REQUIREMENTS := tests/conformance/mediapipe_requirements.txt
BENCHMARK_REQUIREMENTS := benchmarks/requirements.txt
LINT_REQUIREMENTS := scripts/lint-requirements.txt
PACKAGING_REQUIREMENTS := tests/packaging/requirements.txt
PEERS := $(call venv,$(PEERS_REQUIREMENTS))
DEVICES := $(call venv,$(DEVICE_REQUIREMENTS))
QUANTIZER := $(call venv,$(QUANTIZER_REQUIREMENTS))
MEDIAPIPE := $(call venv,$(MEDIAPIPE_REQUIREMENTS))
RIVALS := $(call venv,$(BENCHMARK_REQUIREMENTS))
PACKAGERS := $(call venv,$(PACKAGING_REQUIREMENTS))
LINTERS := $(call venv,$(LINT_REQUIREMENTS))

ARM_LIBRARIES := $(abspath $(CACHE))/arm64-$(firstword $(shell grep -e -dev apt-packages.txt | cksum))
ARM_LIBRARY_PATH := $(ARM_LIBRARIES)/usr/lib/aarch64-linux-gnu
ARM_FLAGS := --toolchain $(CURDIR)/cmake/toolchains/aarch64-linux-gnu.cmake \
	-DCMAKE_FIND_ROOT_PATH=$(ARM_LIBRARIES) -DFLATLITE_BUILD_DEPENDENCIES=none \
	-DCMAKE_CXX_FLAGS=-isystem$(ARM_LIBRARIES)/usr/include/aarch64-linux-gnu \
	-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,$(ARM_LIBRARY_PATH)
WINDOWS_FLAGS = -C $(shell CACHE=$(CACHE) tests/toolchains/debian-sources) \
	--toolchain $(CURDIR)/cmake/toolchains/x86_64-w64-mingw32.cmake

HASH := \#
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
CXX_SOURCES = $(call sources,'*.cc' '*.h')
SHELL_SOURCES = $(shell grep -lsI '^$(HASH)!/.*sh$$' $(call sources,))
# Tests need no annotations. Each folder is checked by itself, as each has its own modules.
TYPED_PYTHON = $(filter-out tests/%,$(call sources,'*.py'))
TYPED_FOLDERS = $(sort $(foreach file,$(TYPED_PYTHON),$(firstword $(subst /, ,$(file)))))

.PHONY: all configure demo test conformance packaging wheels arm arm-kernels arm-libraries windows windows-tools clang newest compare fuzz sanitize testdata lint format peers devices quantizer mediapipe packagers linters clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target flatlite

configure:
	@scripts/install-packages $(BUILD_PACKAGES)
	@test -f $(BUILD)/build.ninja -o -f $(BUILD)/Makefile || cmake -S . -B $(BUILD) -G Ninja

demo: all
	@python3 scripts/demo.py $(BUILD)/flatlite $(BUILD)/demo

test: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error --progress

conformance: all peers devices quantizer mediapipe
	FLATLITE=$(BUILD)/flatlite FLATLITE_DEVICES=$(DEVICES) FLATLITE_QUANTIZER=$(QUANTIZER) \
		FLATLITE_MEDIAPIPE=$(MEDIAPIPE) $(PEERS)/bin/python -m pytest -q tests/conformance

packaging: configure packagers
	@scripts/install-packages $(PACKAGING_PACKAGES)
	cmake --build $(BUILD) --parallel $(JOBS) --target flatlite_product
	FLATLITE_BUILD=$(BUILD) $(PACKAGERS)/bin/python -m pytest -q -rs tests/packaging \
		--ignore tests/packaging/test_release.py

wheels: packagers arm-libraries windows-tools
	@scripts/install-packages ccache
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/build-wheels $(PACKAGERS)/bin/python $(BUILD)/wheels \
		"$(ARM_FLAGS)" "$(WINDOWS_FLAGS)"
	CACHE=$(CACHE) FLATLITE_WHEELS=$(BUILD)/wheels tests/windows/with-wine \
		$(PACKAGERS)/bin/python -m pytest -q -rs tests/packaging/test_release.py
	install -Dv --mode=644 --target-directory dist $(BUILD)/wheels/*.whl $(BUILD)/wheels/*.tar.gz

arm: all arm-kernels
	cmake --build $(BUILD)/arm --parallel $(JOBS) --target flatlite_static
	python3 scripts/demo.py qemu-aarch64 $(BUILD)/arm/static/flatlite $(BUILD)/arm/demo
	python3 tests/platforms/same_bytes.py $(BUILD)/flatlite qemu-aarch64 $(BUILD)/arm/static/flatlite

arm-kernels: arm-libraries
	cmake -S . -B $(BUILD)/arm -G Ninja --log-level=WARNING $(ARM_FLAGS)
	cmake --build $(BUILD)/arm --parallel $(JOBS) --target runtime_test
	qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(ARM_LIBRARY_PATH) \
		$(BUILD)/arm/tests/runtime_test --gtest_brief=1

arm-libraries:
	@scripts/install-packages $(BUILD_PACKAGES) $(ARM_PACKAGES)
	@tests/arm/unpack-packages $(ARM_LIBRARIES) $(filter %-dev,$(BUILD_PACKAGES))

windows: all packagers windows-tools
	cmake -S . -B $(BUILD)/windows -G Ninja --log-level=WARNING $(WINDOWS_FLAGS) \
		-DFLATLITE_BUILD_TESTS=ON
	cmake --build $(BUILD)/windows --parallel $(JOBS) --target flatlite support_test
	CACHE=$(CACHE) tests/windows/with-wine \
		tests/windows/check.sh $(BUILD)/windows $(BUILD)/flatlite $(PACKAGERS)/bin/python

windows-tools:
	@scripts/install-packages $(BUILD_PACKAGES) $(WINDOWS_PACKAGES)

clang newest: all
	CACHE=$(CACHE) tests/toolchains/check.sh $@ $(BUILD)/flatlite $(BUILD)/$@

compare: configure
	@scripts/install-packages $(PYTHON_PACKAGES)
	@scripts/make-venv $(RIVALS) $(BENCHMARK_REQUIREMENTS)
	cmake --build $(BUILD) --parallel $(JOBS) --target flatlite_static
	$(RIVALS)/bin/python benchmarks/compare.py --flatlite $(BUILD)/static/flatlite --work $(BUILD)/compare

fuzz: configure
	scripts/fuzz $(SECONDS)

sanitize: configure
	scripts/sanitize address
	scripts/sanitize thread

testdata: peers
	@scripts/install-packages dataset-fashion-mnist
	cd testdata && $(PEERS)/bin/python -m generate
	TF_ENABLE_ONEDNN_OPTS=0 $(PEERS)/bin/python tests/conformance/record_sweeps.py

lint: linters
	@clang-format --dry-run --Werror $(CXX_SOURCES)
	shellcheck $(SHELL_SOURCES)
	$(LINTERS)/bin/ruff format --check .
	$(LINTERS)/bin/ruff check .
	@set -e; $(foreach folder,$(TYPED_FOLDERS),echo mypy $(folder); \
		$(LINTERS)/bin/mypy --cache-dir $(CACHE)/mypy/$(folder) \
		$(filter $(folder) $(folder)/%,$(TYPED_PYTHON));)
	python3 scripts/tidy.py --build $(BUILD)-lint --cache $(CACHE)/tidy --jobs $(JOBS)

format: linters
	@clang-format -i $(CXX_SOURCES)
	$(LINTERS)/bin/ruff check --fix-only .
	$(LINTERS)/bin/ruff format .

peers:
	@scripts/install-packages $(PYTHON_PACKAGES)
	@scripts/make-venv $(PEERS) $(PEERS_REQUIREMENTS)

devices:
	@scripts/install-packages $(PYTHON_PACKAGES) $(DEVICE_PACKAGES)
	@scripts/make-venv $(DEVICES) $(DEVICE_REQUIREMENTS)

quantizer:
	@scripts/install-packages $(PYTHON_PACKAGES)
	@PIP_NO_DEPS=1 scripts/make-venv $(QUANTIZER) $(QUANTIZER_REQUIREMENTS)

mediapipe:
	@scripts/install-packages $(PYTHON_PACKAGES) $(MEDIAPIPE_PACKAGES)
	@scripts/make-venv $(MEDIAPIPE) $(MEDIAPIPE_REQUIREMENTS)

packagers:
	@scripts/install-packages $(PYTHON_PACKAGES)
	@scripts/make-venv $(PACKAGERS) $(PACKAGING_REQUIREMENTS)

linters:
	@scripts/install-packages $(BUILD_PACKAGES) $(PYTHON_PACKAGES) $(LINT_PACKAGES)
	@scripts/make-venv $(LINTERS) $(LINT_REQUIREMENTS)

clean:
	rm -rf $(BUILD) $(BUILD)-lint
