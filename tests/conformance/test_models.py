"""Export styles, control flow, recurrent layers, state and tables give TensorFlow's results."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from harness import assert_close
from model_cases import CASES
from model_cases.common import record_calls


def export(name, folder):
    """Returns the model's path, and the calls to replay."""
    np.random.seed(0)
    CASES[name](folder / "model")
    return folder / "model", record_calls(folder / "model")


def runners_of(file):
    interpreter = Interpreter(model_path=str(file))
    return {key: interpreter.get_signature_runner(key) for key in interpreter.get_signature_list()}


@pytest.mark.parametrize("name", CASES)
def test_model_computes_what_tensorflow_does(flatlite, tmp_path, name):
    model, calls = export(name, tmp_path)
    expected = [outputs for _, _, outputs in calls]
    for flags in ((), ("--unroll",)):
        file = flatlite.convert(model, *flags)
        runners = runners_of(file)
        assert_close([runners[key](**inputs) for key, inputs, _ in calls], expected)
        if len(runners) == 1:  # The first two calls have the same shapes.
            assert_close(flatlite.run(file, [inputs for _, inputs, _ in calls[:2]]), expected[:2])


@pytest.mark.parametrize(
    "name",
    ["state/writes_in_control_flow", "state/shared_by_signatures", "recurrent/stateful_keras3"],
)
def test_caller_can_carry_the_state(flatlite, tmp_path, name):
    model, calls = export(name, tmp_path)
    runners = runners_of(flatlite.convert(model, "--state-as-io"))
    state = {}

    def call(runner, inputs):
        for key, details in runner.get_input_details().items():
            if key not in inputs:
                inputs = inputs | {
                    key: state.get(key, np.zeros(details["shape"], details["dtype"]))
                }
        outputs = runner(**inputs)
        for key in [key for key in outputs if key.startswith("state_out_")]:
            state[key.replace("state_out_", "state_in_")] = outputs.pop(key)
        return outputs

    if "initial_state" in runners:
        call(runners["initial_state"], {})
    results = [call(runners[key], inputs) for key, inputs, _ in calls]
    assert state
    assert_close(results, [outputs for _, _, outputs in calls])
