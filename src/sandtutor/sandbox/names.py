"""The names of the back ends."""

from typing import Literal, get_args

BackendName = Literal["auto", "native", "wasm", "container", "microvm"]
BACKENDS: tuple[BackendName, ...] = get_args(BackendName)[1:]
