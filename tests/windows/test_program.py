"""flatlite.exe under Wine, called as a Windows user would. See check.sh."""

import json
import os
import pty
import re
import signal
import struct
import subprocess
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

NATIVE = Path(os.environ["FLATLITE"]).resolve()
# The programs' releases of Highway differ, and so does the last bit of their float softmax.
FLOAT_ROUNDING = 4 * np.finfo(np.float32).eps


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture
def flatlite(program, folder):
    def call(*arguments, code=0):
        done = subprocess.run(["wine", program, *arguments], cwd=folder, capture_output=True)
        assert done.returncode == code, done.stderr.decode(errors="replace")
        return (done.stderr if code else done.stdout).decode()

    return call


def native(folder, *arguments):
    subprocess.run([NATIVE, *arguments], cwd=folder, check=True, capture_output=True)


def leftovers(folder):
    return list(folder.glob(".flatlite-*"))


def png(pixels):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 0, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels.astype(np.uint8))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def test_needs_only_the_systems_libraries(program):
    headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", program], text=True)
    needed = set(re.findall(r"DLL Name: (\S+)", headers.replace(".DLL", ".dll")))
    assert "KERNEL32.dll" in needed
    assert not [name for name in needed if name.lower().startswith(("lib", "zlib"))]
    assert re.search(r"SizeOfStackReserve\s+0*800000\n", headers)
    assert b"longPathAware" in program.read_bytes()


def test_every_path_may_have_a_drive_spaces_and_accents(flatlite, folder):
    outputs = {
        "--output": "résultat 一.tflite",
        "--report": "résultat 二.html",
        "--emit-c": "résultat 三.c",
        "--summary": "résultat 四.md",
        "--dump-ir": "étapes 五",
    }
    before = {path.name for path in folder.iterdir()}
    flags = [word for flag, name in outputs.items() for word in (flag, on_drive(folder / name))]
    printed = flatlite(
        *("convert", on_drive(folder / "model"), *flags, "--quantize", "int8"),
        *("--calibration", "serving_default=" + on_drive(folder / "calibration.npy")),
        *("--expect", on_drive(folder / "serving_default.npz")),
    )
    assert on_drive(folder / outputs["--output"]) in printed
    assert "\r" not in printed
    made = {path.name for path in folder.iterdir()} - before
    assert made == {*outputs.values(), "résultat 三.h"}
    assert outputs["--output"] in (folder / outputs["--report"]).read_text()
    assert list((folder / outputs["--dump-ir"]).iterdir())


def test_a_folder_may_end_in_a_slash_and_a_path_may_start_with_one(flatlite, folder):
    flatlite("convert", "model\\", "-o", "a.tflite")
    flatlite("convert", folder / "model", "-o", folder / "b.tflite")
    assert (folder / "a.tflite").read_bytes() == (folder / "b.tflite").read_bytes()


@pytest.mark.parametrize(
    "mode", ["none", "float16", "weights", "dynamic", "int8", "int16x8", "int4"]
)
def test_the_kernels_agree_with_the_native_ones(flatlite, folder, mode):
    samples = ["--calibration", "calibration.npy"] if mode in ("int8", "int16x8") else []
    flatlite("convert", "model", "-o", "m.tflite", "--quantize", mode, *samples)
    run = ["run", "m.tflite", "--input", "test.npz", "--threads", "3", "-o"]
    flatlite(*run, "windows.npz")
    native(folder, *run, "native.npz")
    ours, theirs = (np.load(folder / name)["scores"] for name in ("windows.npz", "native.npz"))
    np.testing.assert_allclose(ours, theirs, rtol=0 if samples else FLOAT_ROUNDING)


def test_class_folders_come_in_the_same_order_as_elsewhere(flatlite, folder):
    images = np.load(folder / "calibration.npy")[:, :, :, 0]
    # By bytes, "é0" lies between "é/" and "é\".
    names = ["é/été.png", "é0/hiver.png", "é_/春.png"]
    for name, image in zip(names, images):
        (folder / "données" / name).parent.mkdir(parents=True)
        (folder / "données" / name).write_bytes(png(image / image.max() * 255))
    flatlite("convert", "model", "-o", "m.tflite")
    run = ["run", "m.tflite", "--input", "données", "--image-std", "255", "-o"]
    flatlite(*run, "windows.npz")
    native(folder, *run, "native.npz")
    ours, theirs = np.load(folder / "windows.npz"), np.load(folder / "native.npz")
    assert len(ours["sample_files"]) == len(names)
    np.testing.assert_array_equal(ours["sample_files"], theirs["sample_files"])
    np.testing.assert_allclose(ours["scores"], theirs["scores"], rtol=FLOAT_ROUNDING)


@pytest.mark.parametrize(
    "content", [png(np.zeros((28, 28)))[:45], b"\xff\xd8\xff\xc0\0\x02"], ids=["png", "jpeg"]
)
def test_a_damaged_image_is_an_error(flatlite, folder, content):
    """The decoders leave by longjmp, which Windows does by unwinding the stack."""
    (folder / "abîmé.img").write_bytes(content)
    flatlite("convert", "model", "-o", "m.tflite")
    run = ["run", "m.tflite", "--input", "abîmé.img", "--image-std", "1", "-o", "out.npz"]
    assert "abîmé.img" in flatlite(*run, code=1)


def test_a_depfile_has_plain_drives_and_forward_slashes(flatlite, folder):
    flatlite("convert", "model", "-o", on_drive(folder / "m.tflite"), "--depfile", "m.d")
    spelled = f"Z:{folder}".replace(" ", "\\ ")
    lines = (folder / "m.d").read_bytes().decode().split("\n")
    assert lines[0] == f"{spelled}/m.tflite: \\"
    assert f"  {spelled}/model/saved_model.pb \\" in lines
    assert f"{spelled}/model/saved_model.pb:" in lines


def test_a_manifest_converts_only_what_has_changed(flatlite, folder):
    manifest = "[[models]]\r\nmodel = 'model'\r\noutput = 'sortie é\\模型.tflite'\r\n"
    (folder / "flatlite.toml").write_bytes(manifest.encode())
    output = folder / "sortie é" / "模型.tflite"
    flatlite("build", on_drive(folder))
    first = output.stat()
    flatlite("build", on_drive(folder))
    assert output.stat().st_mtime_ns == first.st_mtime_ns
    output.write_bytes(b"spoilt")
    flatlite("build", on_drive(folder))
    assert output.stat().st_size == first.st_size


def test_names_that_differ_only_in_case_are_one_file(flatlite, folder):
    flatlite("convert", "model", "-o", "m.tflite")
    earlier = (folder / "m.tflite").read_bytes()
    quantize = ["convert", "m.tflite", "--quantize", "weights"]
    assert "one of the inputs" in flatlite(*quantize, "-o", "M.TFLITE", code=2)
    assert "two outputs" in flatlite(*quantize, "-o", "new", "--report", "NEW", code=2)
    assert (folder / "m.tflite").read_bytes() == earlier
    assert not leftovers(folder)


def test_standard_output_is_not_replaced_or_overwritten(program, folder):
    def with_output_to_log(*flags):
        # The shell of Windows opens the file, since Wine knows nothing of one that Linux opened.
        command = ["wine", "cmd", "/c", on_drive(program), "convert", "model", *flags, ">", "log"]
        return subprocess.run(command, cwd=folder).returncode

    assert with_output_to_log("-o", "log") == 1
    assert with_output_to_log("-o", "m.tflite", "--summary", "log") == 0
    text = (folder / "log").read_text()
    assert "|---" in text and "wrote m.tflite" in text


def test_an_error_is_json_in_utf8(program, folder):
    command = ["wine", program, "inspect", "--json", "égaré 无"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert "égaré 无" in json.loads(done.stdout)["error"]["message"]


def test_a_console_shows_every_character(program, folder):
    ours, theirs = pty.openpty()
    streams = dict(stdin=theirs, stdout=theirs, stderr=theirs)
    with subprocess.Popen(["wine", program, "inspect", "égaré-Ω"], cwd=folder, **streams):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # That is how a terminal ends.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert "égaré-Ω" in shown.decode()


def test_serve_passes_every_byte(flatlite, program, folder):
    flatlite("convert", "model", "-o", "m.tflite")
    model = (folder / "m.tflite").read_bytes()
    assert b"\x1a" in model and b"\n" in model  # A stream in text mode would change these.

    def message(*fields):
        sized = (struct.pack("=Q", len(field)) + field for field in fields)
        return struct.pack("=Q", len(fields)) + b"".join(sized)

    requests = message(b"load", model) + message(b"shapes", b"", struct.pack("=4q", 13, 28, 28, 1))
    replies = subprocess.check_output(["wine", program, "serve"], input=requests)
    assert replies == message(b"ok") + message(b"ok", struct.pack("=2q", 13, 10))


def test_ctrl_c_leaves_the_earlier_file_and_nothing_else(program, folder):
    (folder / "m.tflite").write_bytes(b"earlier")
    np.save(folder / "many.npy", np.tile(np.load(folder / "calibration.npy"), (50, 1, 1, 1)))
    slow = ["--quantize", "int8", "--effort", "max", "--calibration", "many.npy", "--max-samples=0"]
    command = ["wine", program, "convert", "model", "-o", "m.tflite", *slow]
    with subprocess.Popen(command, cwd=folder) as process:
        while not leftovers(folder):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)  # Wine passes it on as Ctrl-C.
    assert (folder / "m.tflite").read_bytes() == b"earlier"
    assert not leftovers(folder)
