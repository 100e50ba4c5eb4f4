"""The WebAssembly back end: CPython under wasmtime, on any system.

The guest gets no WASI from the host, and so none of its files, sockets or processes. The calls of its C
library come to `kernel`, which keeps the work folder in memory. That gives what WASI cannot: an exact disk
limit, signals, and the same behaviour on every system.

    backend                   the host's side
    builder, image, versions  the one-time build, its files, and its name in the cache
    agent                     the process that runs cells, one at a time, each in a new wasmtime store
    machine, linking          wasmtime, and the modules that it runs
    kernel                    every call that a guest can make
    hashes                    gives sets the order that they have on the host
    host_names, unsupported   what the host's Python has and this one does not
    inside                    runs in the guest, and makes its Python behave as the host's does
"""
