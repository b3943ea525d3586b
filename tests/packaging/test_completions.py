"""The installed completions, each in its own shell, and the manual page."""

import json
import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from tools import call

SUBCOMMANDS = ["bench", "build", "compare", "convert", "inspect", "modes", "run"]
FILES = ["model.tflite", "my samples.npy"]
# A function in the program's place prints its arguments.
STAND_IN = r"""
    flatlite() { printf '<word>%s\n' "$@"; echo '<end>'; }
    PS1='<ready>'"""


def complete_on_terminal(shell, line, key, folder):
    """Types the line and the key that inserts every match, and returns what was inserted."""
    ours, theirs = pty.openpty()
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb", "LC_ALL": "C"}
    streams = dict(stdin=theirs, stdout=theirs, stderr=theirs)
    with subprocess.Popen(shell, cwd=folder, env=env, start_new_session=True, **streams) as process:
        os.close(theirs)
        printed = ""
        try:
            for awaited, answer in [("<ready>", f"{line}{key}\n"), ("<end>", "")]:
                while awaited not in printed:
                    assert select.select([ours], [], [], 120)[0], printed
                    printed += os.read(ours, 1 << 16).decode()
                os.write(ours, answer.encode())
        finally:
            process.kill()
            os.close(ours)
    words = re.findall(r"<word>(.*?)\r", printed)[line.count(" ") - 1 :]
    return [] if words == line.split(" ")[-1:] else words


def in_bash(prefix, line, folder):
    startup = folder.with_name("bashrc")
    startup.write_text(f'source "{prefix}/share/bash-completion/completions/flatlite"{STAND_IN}')
    return complete_on_terminal(["bash", "--rcfile", startup, "-i"], line, "\x1b*", folder)


def in_zsh(prefix, line, folder):
    (folder / ".zshrc").write_text(f"""
        fpath=("{prefix}/share/zsh/site-functions" $fpath)
        autoload -U compinit && compinit -u -D
        zle -C all-matches complete-word _generic
        zstyle ':completion:all-matches::::' completer _all_matches _complete
        zstyle ':completion:all-matches:*' insert true
        bindkey -e '^I' all-matches {STAND_IN}""")
    return complete_on_terminal(["zsh", "--no-globalrcs", "-i"], line, "\t", folder)


def in_fish(prefix, line, folder):
    script = "source $argv[1]; complete --do-complete $argv[2]"
    file = prefix / "share/fish/vendor_completions.d/flatlite.fish"
    env = {"HOME": folder.parent}
    printed = call("fish", "--no-config", "-c", script, file, line, cwd=folder, env=env)
    return [row.split("\t")[0] for row in printed.splitlines()]


def in_powershell(prefix, line, folder):
    script = """& $env:PROGRAM --completions powershell | Out-String | Invoke-Expression
        $found = (TabExpansion2 $env:LINE $env:LINE.Length).CompletionMatches
        ConvertTo-Json @($found | ForEach-Object ListItemText)"""
    env = {
        "PROGRAM": prefix / "bin/flatlite",
        "LINE": line,
        "HOME": folder.parent,
        "POWERSHELL_TELEMETRY_OPTOUT": 1,
        "POWERSHELL_UPDATECHECK": "Off",
    }
    return json.loads(call("pwsh", "-NoProfile", "-Command", script, cwd=folder, env=env))


@pytest.fixture(params=["bash", "zsh", "fish", "pwsh"])
def complete(request, prefix, tmp_path):
    """What the shell offers at the end of a line, in a folder that holds FILES."""
    if request.param == "pwsh" and not shutil.which("pwsh"):
        pytest.skip("PowerShell is not installed")
    folder = tmp_path / "folder"
    folder.mkdir()
    for name in FILES:
        (folder / name).touch()
    shell = {"bash": in_bash, "zsh": in_zsh, "fish": in_fish, "pwsh": in_powershell}[request.param]
    return lambda line: sorted(shell(prefix, f"flatlite {line}", folder))


def flags_in_help(program, *subcommand):
    text = call(program, *subcommand, "--help")
    return sorted(re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", text, re.MULTILINE))


def test_subcommands(complete):
    assert [word for word in complete("") if not word.startswith("-")] == SUBCOMMANDS
    assert complete("co") == ["compare", "convert"]


def test_flags_are_those_of_the_help(complete, program):
    for words in [[], ["convert"], ["run"]]:
        offered = [word.rstrip("=") for word in complete(" ".join([*words, "--"]))]
        assert offered == flags_in_help(program, *words)


def test_values(complete):
    assert complete("convert build --quantize int") == ["int16x8", "int4", "int8"]
    assert complete("run --kernels ") == ["fast", "reference"]
    assert complete("--completions ") == ["bash", "fish", "powershell", "zsh"]


def test_files(complete):
    for line in ["inspect m", "convert x -o m", "convert x --strip --calibration m"]:
        assert complete(line) == FILES


@pytest.mark.parametrize("complete", ["bash", "zsh", "fish"], indirect=True)
def test_value_after_an_equals_sign_and_no_file_for_a_number(complete):
    assert complete("convert --target=mi") == ["--target=micro"]
    assert complete("convert --threads m") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--completions tcsh", "'tcsh' is not one of bash, zsh, fish, powershell"),
        ("--completions", "takes one of bash, zsh, fish, powershell"),
        ("--man --completions bash", "stand alone"),
        ("--man convert", "stand alone"),
    ],
)
def test_wrong_usage(arguments, message, program):
    assert message in call(program, *arguments.split(), exit_code=2)


def test_manual_page_renders_every_flag_without_warnings(prefix, program):
    env = {**os.environ, "MANPATH": str(prefix / "share/man"), "MANWIDTH": "80"}
    man = ("man", "--warnings=w", "--encoding=UTF-8", "flatlite")
    done = subprocess.run(man, env=env, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    sections = re.split(r"^(\S.*)\n", done.stdout, flags=re.MULTILINE)
    sections = dict(zip(sections[1::2], sections[2::2]))
    for subcommand in SUBCOMMANDS:
        text, examples = sections[f"FLATLITE {subcommand.upper()}"].split("   Examples\n")
        assert f"flatlite {subcommand}" in examples
        listed = re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
        assert sorted(listed) == flags_in_help(program, subcommand)
    assert "FLATLITE SERVE" not in sections
    assert re.search(r"4 +A check or budget was missed", sections["EXIT STATUS"])
