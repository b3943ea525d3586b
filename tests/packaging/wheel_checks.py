"""What must hold for every wheel of a release."""

import re
import shutil
import sys
import zipfile

from tools import CHROOT, DEMO, PIP, ROOT, call, is_tflite


def check_contents(wheel, program):
    """PyPI accepts it, and it has the program and the notice of each dependency, but no library."""
    call(sys.executable, "-m", "twine", "check", "--strict", wheel)
    names = zipfile.ZipFile(wheel).namelist()
    assert [name for name in names if "/bin/" in name] == [program]
    assert not [name for name in names if name.endswith((".a", ".dll", ".h", ".cmake"))]
    pins = (ROOT / "cmake/dependencies/Pins.cmake").read_text()
    dependencies = set(re.findall(r"^flatlite_pin\((\w+)", pins, re.MULTILINE)) - {"googletest"}
    noticed = {name.split("/")[3] for name in names if "/licences/libraries/" in name}
    assert "abseil" in dependencies
    assert dependencies <= noticed
    assert "flatlite/licences/copyright" in names


def check_linux_tags(wheel, processor, scratch, emulator=None):
    """pip takes it for glibc and for musl, and its program converts where there is neither."""
    report = " ".join(call(sys.executable, "-m", "auditwheel", "show", wheel).split())
    oldest = re.search(rf'platform tag: "manylinux_2_(\d+)_{processor}"', report)
    assert int(oldest[1]) <= 17
    install = (*PIP, "install", "--no-deps", "--no-compile", "--no-index", wheel, "--target")
    for system in ["manylinux2014", "musllinux_1_1"]:
        call(*install, scratch / system, "--platform", f"{system}_{processor}")
    refusal = call(*install, scratch / "old", "--platform", f"manylinux1_{processor}", exit_code=1)
    assert "not a supported wheel" in refusal

    root = scratch / "musllinux_1_1"
    shutil.copytree(DEMO / "model", root / "model")
    # An emulator that is given no folder of libraries finds none for its processor.
    start = [emulator] if emulator else [*CHROOT, root]
    flags = ("convert", "model", "-o", "out.tflite", "--verify")
    call(*start, "flatlite/bin/flatlite", *flags, cwd=root)
    assert is_tflite(root / "out.tflite")
