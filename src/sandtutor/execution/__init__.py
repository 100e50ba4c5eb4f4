"""Runs one program in one cell, and turns what was observed into a Result.

job, spec                    what to run, and the kind of cell that it needs
supervisor                   drives the cell, and enforces its limits
reports, snapshots, traces   the messages that a cell sends, and their bounded decoding
output, files                what the program printed and wrote
outcome                      decides the status and the error
console, async_console       live output and typed input
executor, stopping           how many programs run at once, and how one is cancelled
"""
