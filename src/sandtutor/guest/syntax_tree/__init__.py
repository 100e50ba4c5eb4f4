"""Reads the learner's code as a syntax tree, for the static checks, for tracing and for repair.

    nodes     functions on single nodes
    scopes    the scope analysis: where each name is bound, and which variable a use refers to
    tree      `SyntaxTree`: one file's nodes with their parents, positions, source text and scopes

Every program is screened, so this package imports the built-in `_ast` and not `ast`, which is slow to
import. Nothing here recurses over a tree, because the learner chooses its depth.
"""
