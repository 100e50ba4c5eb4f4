"""The WebAssembly back end: CPython under wasmtime, on any system.

The guest is given no WASI from the host, and so no file, socket or process of it. Its C library's system
calls come to `kernel`, which keeps the work folder in memory. That gives what WASI cannot: an exact disk
limit, signals, and the same behaviour on every system.

    backend, build    the host's side, and the one-time build
    agent            the process that runs one cell at a time, each in a new wasmtime store
    machine, linking  wasmtime, and the modules that it runs
    hashes            what makes its sets come out in the host's order
    host_names, lacks what the host's Python has, and this one does not
    kernel            all that a guest can ask for
    inside            runs in the guest
"""
