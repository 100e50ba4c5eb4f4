"""Cells that live behind another process: wasmtime, a container engine, or QEMU.

That process is the cell's transport, and its standard input and output are all that the host has of it. At
the far end an agent holds the cell, and passes on its streams, its clocks and its files.

    host     trusted. Keeps the wall clock, counts output, and decides every Result.
    agent   believed until the cell has its job. After that, what it says is bounded and checked.
    cell     hostile once it has loaded its job.
"""
