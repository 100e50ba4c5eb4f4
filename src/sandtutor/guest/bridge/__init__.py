"""Lets a test in one cell use the learner's objects in another.

Plain values cross as copies, and other objects stay behind a proxy. Both ends run this code. The test's end
believes nothing that arrives, and decides what the learner's end may reach.
"""
