"""Pedigrees as graphs of names."""

from collections.abc import Mapping, Sequence
from itertools import pairwise


def find_loops(parents: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Chains of ancestry that return to their start, each as child, parent, grandparent, ..., child.

    Every loop in the pedigree shares a link with one of those returned.
    """
    loops = []
    done: set[str] = set()
    for start in parents:
        # Depth first without recursion, since single-seed descent makes pedigrees deep.
        path = {start: iter(dict.fromkeys(parents[start]))} if start not in done else {}
        while path:
            parent = next(path[next(reversed(path))], None)
            if parent is None:
                done.add(path.popitem()[0])
            elif parent in path:
                names = list(path)
                loops.append([*names[names.index(parent) :], parent])
            elif parent in parents and parent not in done:
                path[parent] = iter(dict.fromkeys(parents[parent]))
    return loops


def describe_loop(loop: Sequence[str]) -> str:
    if len(loop) == 2:
        return f"{loop[0]} is its own parent"
    return ", ".join(f"{parent} is a parent of {child}" for child, parent in pairwise(loop))
