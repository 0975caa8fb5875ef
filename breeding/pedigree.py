"""Pedigrees as graphs of names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from graphlib import TopologicalSorter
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
    return describe_descent(loop)


def describe_descent(chain: Sequence[str]) -> str:
    return ", ".join(f"{parent} is a parent of {child}" for child, parent in pairwise(chain))


def founder_shares(line: str, parents: Mapping[str, Sequence[str]]) -> dict[str, Fraction]:
    """The share of a line's genes expected from each ancestor without known parents, largest first.

    What comes from unknown parents is under the empty name.
    """
    shares = defaultdict(Fraction, {line: Fraction(1)})
    known = {name: own for name, own in parents.items() if any(own)}
    for name in reversed(list(TopologicalSorter(known).static_order())):
        if name in known and name in shares:
            half = shares.pop(name) / 2
            for parent in known[name]:
                shares[parent] += half
    return dict(sorted(shares.items(), key=lambda item: (-item[1], item[0])))
