"""The bridge: it lets a test in one cell use the learner's objects in another.

Plain values cross as copies. Any other object stays in its cell, and the other side gets a proxy that
forwards each use. Both ends run this code, and subclass it in guest/judge/learner.py and
guest/judge/tester/link.py. The tests' end trusts nothing that arrives, and decides what the learner's end may
reach.

    link     the messages, and how the two ends take turns
    codec    values to JSON and back
    copies   the types that cross as copies; `tables` adds numpy's and pandas's
    sharing  keeps both copies of a mutable container equal
    proxies  the stand-ins for all other objects and classes
    errors   exceptions
    names    finds a library's objects by name, since both cells have them
    folders  keeps the two work folders equal
"""
