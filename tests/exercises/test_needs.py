"""The advice for a package that an exercise's tests cannot import."""

from types import SimpleNamespace

import pytest

from sandtutor.exercises import needs
from sandtutor.sandbox.container.backend import ContainerBackend
from sandtutor.sandbox.microvm import contents
from sandtutor.sandbox.wasm.backend import WasmBackend


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("sklearn.linear_model", "scikit-learn"),
        ("cv2", "opencv-python"),
        ("sympy", "sympy"),
        ("a;b", "'a;b'"),
    ],
)
def test_the_advice_names_the_package_that_holds_the_module(runner, module, package):
    assert needs.install_advice(module, runner.backend).endswith(f"python -m pip install {package}")


@pytest.mark.parametrize(
    ("kind", "advice"),
    [(ContainerBackend, "sandtutor setup container --package pyyaml"), (WasmBackend, "cannot have packages")],
)
def test_a_back_end_with_its_own_python_gives_its_own_command(kind, advice):
    backend = SimpleNamespace(packages=frozenset(), how_to_add_packages=kind.how_to_add_packages)
    assert advice in needs.install_advice("yaml", backend)


def test_no_install_command_is_given_for_a_part_of_python(runner):
    assert "pip cannot add it" in needs.install_advice("tkinter.ttk", runner.backend)


@pytest.mark.needs("science")
def test_no_install_command_is_given_for_a_package_that_is_there(runner):
    assert needs.install_advice("numpy.gone", runner.backend).endswith("is installed has no numpy.gone.")


@pytest.mark.slow
def test_the_virtual_machine_gets_gradescope_utils():
    assert any(
        path.endswith("gradescope_utils/autograder_utils/decorators.py") for path in contents.gather([])
    )
