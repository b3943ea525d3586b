"""action.yml, the CI examples and the release workflow. A few lines stand in for the runners."""

import json
import os
import re
import shutil
import sys

import pytest
import yaml
from tools import RELEASE, RELEASE_FILE, ROOT, TESTDATA, call, copy_examples, is_tflite

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXAMPLES = ROOT / "examples/ci"


@pytest.fixture
def project(repository, tmp_path):
    """A user's repository, laid out as the examples say."""
    folder = tmp_path / "project"
    copy_examples(folder)
    (folder / "third_party").mkdir()
    (folder / "third_party/flatlite").symlink_to(repository)
    return folder


class Job:
    """Runs the action's shell steps. Its folder stands for a cache that is always restored."""

    def __init__(self, project, env=None):
        self.env = env or {}
        self.project = project
        self.temp = project.with_name("runner temp")
        self.temp.mkdir()

    def run(self, exit_code=0, **given):
        inputs = {name: given.pop(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
        assert not given
        (self.temp / "output").write_text("")
        runner = {
            "GITHUB_ACTION_PATH": self.project / "third_party/flatlite",
            "GITHUB_OUTPUT": self.temp / "output",
            "GITHUB_STEP_SUMMARY": self.temp / "summary.md",
            "RUNNER_TEMP": self.temp,
            **self.env,
        }
        log = ""
        for step in ACTION["runs"]["steps"]:
            if "run" not in step or (
                step.get("if") == "inputs.program == ''" and inputs["program"]
            ):
                continue
            env = {
                name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\w+) }}", value)[1]]
                for name, value in step.get("env", {}).items()
            }
            expected = exit_code if step.get("id") == "convert" else 0
            command = ("bash", "-eo", "pipefail", "-c", step["run"])
            log += call(*command, cwd=self.project, env=runner | env, exit_code=expected)
        lines = (self.temp / "output").read_text().splitlines()
        self.outputs = dict(line.split("=", 1) for line in lines)
        return log

    def statuses(self):
        with open(self.outputs["report"]) as file:
            return [model["status"] for model in json.load(file)["result"]["models"]]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflows_and_the_steps_of_the_action(project):
    workflows = project / ".github/workflows"
    workflows.mkdir(parents=True)
    (project / ".git").mkdir()
    (workflows / "models.yml").write_text((EXAMPLES / "github.yml").read_text())
    shutil.copy(RELEASE_FILE, workflows)
    # actionlint reads only workflows, so the steps are put in one.
    inputs = {name: {**spec, "type": "string"} for name, spec in ACTION["inputs"].items()}
    outputs = {name: spec["value"] for name, spec in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    (workflows / "action.yml").write_text(yaml.safe_dump(workflow))
    assert call("actionlint", cwd=project) == ""

    wrong = (EXAMPLES / "github.yml").read_text().replace("manifest:", "manifets:")
    (workflows / "models.yml").write_text(wrong)
    assert "manifets" in call("actionlint", cwd=project, exit_code=1)


@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("github-actions", ROOT / "action.yml"),
        ("github-workflows", EXAMPLES / "github.yml"),
        ("github-workflows", RELEASE_FILE),
        ("gitlab-ci", EXAMPLES / "gitlab.yml"),
    ],
)
def test_schema(schema, file):
    call(sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", file)


def test_no_expression_is_pasted_into_shell_code():
    steps = [step for job in [ACTION["runs"], *RELEASE["jobs"].values()] for step in job["steps"]]
    assert not [step for step in steps if "${{" in step.get("run", "")]


@pytest.mark.parametrize(
    ("system", "processor", "identifier"),
    [
        ("linux", "x86_64", "manylinux_x86_64"),
        ("linux", "aarch64", "manylinux_aarch64"),
        ("macos", "arm64", "macosx_arm64"),
        ("macos", "x86_64", "macosx_x86_64"),
        ("windows", "AMD64", "win_amd64"),
    ],
)
def test_cibuildwheel_builds_one_wheel_on_each_runner(system, processor, identifier):
    flags = ("--print-build-identifiers", "--platform", system, "--archs", processor)
    assert call(sys.executable, "-m", "cibuildwheel", *flags, cwd=ROOT) == f"cp312-{identifier}\n"


def test_github_example_builds_the_program_once(project, reusing_objects):
    steps = yaml.safe_load((EXAMPLES / "github.yml").read_text())["jobs"]["convert"]["steps"]
    (inputs,) = [step["with"] for step in steps if step["uses"].endswith("flatlite")]
    job = Job(project, reusing_objects)
    assert "Linking" in job.run(**inputs)
    assert job.statuses() == ["converted", "converted"]
    assert is_tflite(project / steps[-1]["with"]["path"] / "fashion_int8.tflite")
    assert call(job.outputs["program"], "--version").startswith("flatlite ")
    assert "Linking" not in job.run(**inputs)
    assert job.statuses() == ["up_to_date", "up_to_date"]


def test_cache_key_follows_the_sources(repository, tmp_path):
    call("git", "clone", repository, tmp_path)
    key = call(repository / "action/install.sh", "--key")
    (tmp_path / "docs/ci.md").write_text("changed")
    assert call(tmp_path / "action/install.sh", "--key") == key
    (tmp_path / "cli/main.cc").write_text("changed")
    assert call(tmp_path / "action/install.sh", "--key") != key


def test_action_with_an_installed_program(project, program):
    job = Job(project)
    for force, status in [("false", "converted"), ("false", "up_to_date"), ("true", "converted")]:
        job.run(manifest="examples/ci", program=program, force=force)
        assert job.statuses() == [status, status]
    assert "fashion" in (job.temp / "summary.md").read_text()


def test_each_failure_is_one_annotation(project, program):
    (project / "flatlite.toml").write_text(f"""
        [[models]]
        model = "testdata/fashion_cnn/model"
        output = "100%.tflite"
        max-size = 10
        [[models]]
        model = "{TESTDATA}/unsupported/model"
        output = "text.tflite"
        """)
    job = Job(project)
    budget, refusal, total = job.run(program=program, exit_code=4).splitlines()
    assert budget.startswith("::error title=flatlite::100%25.tflite: ")
    assert re.match(r"::error title=flatlite::text.tflite: .*%0A +StringLower", refusal)
    assert total == "::error title=flatlite::2 of 2 models failed"
    assert job.statuses() == ["failed", "failed"]


@pytest.mark.parametrize(
    "name", ["$(touch ran) `touch ran`; touch ran", "--force", "a 'b' \"c\" *", "x\n::notice::y"]
)
def test_inputs_stay_text(name, project, program):
    job = Job(project)
    inputs = {"manifest": "examples/ci", "program": program}
    for wrong, exit_code in [("manifest", 1), ("program", 2), ("force", 2)]:
        (line,) = job.run(exit_code, **{**inputs, wrong: name}).splitlines()
        assert line.startswith("::error title=flatlite::")
    (project / name).write_text('[[models]]\nmodel = "testdata/fashion_cnn/model"\noutput = "out"')
    assert job.run(manifest=name, program=program) == ""
    assert is_tflite(project / "out")
    assert not (project / "ran").exists()


def test_gitlab_example_with_an_installed_program(project, program):
    job = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["convert-models"]
    env = {**job["variables"], "PATH": f"{program.parent}:{os.environ['PATH']}"}
    call("sh", "-ec", "\n".join(job["script"]), cwd=project, env=env)
    assert all((project / path).exists() for path in job["artifacts"]["paths"])
    assert is_tflite(project / "examples/ci/out/fashion_int8.tflite")
