"""Splits componentize-py's component into core WebAssembly modules, and rewrites their imports and memory.

A component hides its memory and its C library's calls, and the agent needs both. So each import is renamed
after the module that provides it, or after the host, and a plain linker does the rest. The formats are those
of the WebAssembly core specification and of the component model's Binary.md.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

HOST = "host"
BY_POINTER = "*"  # Before the name of a call that goes through the table, as all of SQLite's do.
PAGE = 1 << 16

_HEADER = 8
_CUSTOM, _IMPORTS, _MEMORIES, _DATA, _DATA_COUNT = 0, 2, 5, 11, 12
_MODULE, _INSTANCES, _ALIASES, _CANONICAL = 1, 2, 6, 8
_FUNCTION, _TABLE, _MEMORY, _GLOBAL, _TAG = range(5)

_Origin = tuple[int, str]  # An instance, and the name of its export.


class CoreModule(NamedTuple):
    """One module, and the name that later ones import it by."""

    name: str
    code: bytes


class _BinaryReader:
    """Reads the values of WebAssembly's binary format, one after another."""

    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data, self.at = data, at

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self) -> int:
        """Read an unsigned LEB128 number."""
        value = shift = 0
        while True:
            (byte,) = self.take(1)
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    def name(self) -> str:
        return self.take(self.number()).decode()

    def each(self) -> range:
        """Read a vector's length, and return a range to loop over its items."""
        return range(self.number())

    def import_type(self) -> bytes:
        """Read an import's type, and return its bytes unparsed."""
        start, kind = self.at, self.number()
        if kind in (_TABLE, _GLOBAL, _TAG):
            self.take(1)
        bounds = self.number()
        if kind in (_TABLE, _MEMORY):
            for _ in range(1 + (bounds & 1)):
                self.number()
        return self.data[start : self.at]


def split(component: bytes, replaced: Collection[str]) -> list[CoreModule]:
    """Return the component's modules in the order to instantiate them. The host supplies `replaced`."""
    modules: list[bytes] = []
    instances: list[dict[str, _Origin | None] | None] = []  # A bundle of exports, or None for a module's.
    items: dict[int, list[_Origin | None]] = {kind: [] for kind in range(5)}
    parts = []

    def origin(instance: int, name: str) -> _Origin | None:
        """Follow an instance's export to the module that defines it. None means that no module does."""
        bundle = instances[instance]
        return (instance, name) if bundle is None else bundle[name]

    def source(given: dict[str, int], module: str, name: str) -> tuple[str, str]:
        """The new module and name for an import."""
        found = None if module.startswith("wasi") else origin(given[module], name)
        if not found:
            return HOST, f"{module.partition('@')[0]}#{name}"
        if name in replaced and not module.startswith("GOT."):
            return HOST, name if module == "env" else BY_POINTER + name
        return str(found[0]), found[1]

    for section, body in _sections(component):
        reader = _BinaryReader(body)
        if section == _MODULE:
            modules.append(body)
        elif section == _CANONICAL:
            items[_FUNCTION] += [None] * reader.number()
        elif section == _ALIASES:
            for _ in reader.each():
                kind = reader.number() if reader.number() == 0 else None
                is_outer, instance = reader.number() == 2, reader.number()
                name = str(reader.number()) if is_outer else reader.name()
                if kind in items:
                    items[kind].append(origin(instance, name))
        elif section == _INSTANCES:
            for _ in reader.each():
                if reader.number():
                    instances.append(
                        {reader.name(): items[reader.number()][reader.number()] for _ in reader.each()}
                    )
                    continue
                code = modules[reader.number()]
                given = {reader.name(): (reader.take(1), reader.number())[1] for _ in reader.each()}
                if "" not in given:  # That one only fills in the calls to WASI.
                    imports = [(*source(given, module, name), kind) for module, name, kind in _imports(code)]
                    parts.append(CoreModule(str(len(instances)), _with_imports(code, imports)))
                instances.append(None)
    return parts


def with_memory(module: bytes, image: bytes) -> bytes:
    """Rewrite the module that defines the memory to start with `image`, which wasmtime maps uncopied."""
    at_zero = b"\x00\x41\x00\x0b"
    content = image.rstrip(b"\0")
    return _replace(
        module,
        {
            _MEMORIES: b"\x01\x00" + _number(len(image) // PAGE),
            _DATA_COUNT: b"\x01",
            _DATA: b"\x01" + at_zero + _sized(content),
        },
    )


def defines_memory(module: bytes) -> bool:
    return any(section == _MEMORIES and body != b"\0" for section, body in _sections(module))


def _sections(binary: bytes) -> Iterator[tuple[int, bytes]]:
    reader = _BinaryReader(binary, _HEADER)
    while reader.at < len(binary):
        yield reader.number(), reader.take(reader.number())


def _imports(module: bytes) -> list[tuple[str, str, bytes]]:
    reader = _BinaryReader(dict(_sections(module)).get(_IMPORTS, b"\0"))
    return [(reader.name(), reader.name(), reader.import_type()) for _ in reader.each()]


def _with_imports(module: bytes, imports: list[tuple[str, str, bytes]]) -> bytes:
    rows = (_sized(source.encode()) + _sized(name.encode()) + kind for source, name, kind in imports)
    return _replace(module, {_IMPORTS: _number(len(imports)) + b"".join(rows)})


def _replace(module: bytes, bodies: dict[int, bytes]) -> bytes:
    """Return `module` with new bodies for some sections, and without its custom sections."""
    kept = ((section, bodies.get(section, body)) for section, body in _sections(module) if section != _CUSTOM)
    return module[:_HEADER] + b"".join(bytes([section]) + _sized(body) for section, body in kept)


def _sized(data: bytes) -> bytes:
    return _number(len(data)) + data


def _number(value: int) -> bytes:
    """Encode an unsigned LEB128 number."""
    rest = _number(value >> 7) if value >= 0x80 else b""
    return bytes([value & 0x7F | (0x80 if rest else 0)]) + rest
