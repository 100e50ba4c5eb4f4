"""What the wasm, container and microvm back ends share: cells that run behind another process.

That process (wasmtime, a container engine or QEMU) is the cell's transport. The host reaches it only through
its standard input and output. At the far end, an agent of ours starts the cell, and relays its streams, its
usage and its files.

    host     Trusted. Keeps the wall clock, counts output, and decides every Result.
    agent    Trusted until the cell has its job. After that, all it says is bounded and checked.
    cell     Hostile once it has read its job.
"""
