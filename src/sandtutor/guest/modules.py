"""Facts about modules that the host needs too. This imports nothing, so that it costs the host no time."""

WINDOW_MODULES = ("tkinter", "_tkinter", "turtledemo", "idlelib")


def module_name(source: str) -> str:
    """The name under which a file is imported: `a.b` for `a/b.py` or `a/b/__init__.py`."""
    return source.removesuffix("/__init__.py").removesuffix(".py").replace("/", ".")
