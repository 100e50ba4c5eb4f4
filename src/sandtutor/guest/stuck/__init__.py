"""Proves that a running `while` loop can never end, so that the host need not wait for the time limit.

The next turns of the loop are interpreted on a copy of the values that they use. If that leads back to the
state that the real program is in, it will do so for ever. The interpreter knows only operations that depend
on nothing but their operands, and gives up at any other, such as input, output, a clock or chance.

    watcher       on the host's signal, follows the program to the top of a loop, and reports a proof
    proof         searches for a number of turns after which the state comes back
    interpreter   runs statements and expressions
    operations    the operators, functions and methods that it may use, and what each costs
    state         the copy of the program's values, and its comparison with how they started
    intervals     stands for all the values of a number that keeps changing
    budget        bounds the work of an attempt
    sources       finds the syntax tree of running code

Nothing here changes the program's values or runs its code.
"""
