"""How trials hang together through the lines they share. Trials and lines are coded from 0 without gaps."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, depth_first_order

from analysis.methods.common import Ints


def _graph(trial: Ints, line: Ints) -> sparse.csr_array:
    """Trials and then lines as nodes, with an edge for each record."""
    line_node = line + trial.max() + 1
    ends = (np.concatenate([trial, line_node]), np.concatenate([line_node, trial]))
    return sparse.csr_array((np.ones(2 * len(trial)), ends))


def connected_groups(trial: Ints, line: Ints) -> tuple[Ints, Ints]:
    """The group of each trial and of each line. Group 0 has the most lines."""
    by_trial, by_line = np.split(connected_components(_graph(trial, line), directed=False)[1], [trial.max() + 1])
    rank = np.argsort(np.argsort(-np.bincount(by_line), kind="stable"))
    return rank[by_trial], rank[by_line]


def weak_links(trial: Ints, line: Ints, trial_group: Ints) -> list[tuple[int, Ints]]:
    """Each line without which its group would fall apart, with the trials that would be cut from the largest part.

    These are articulation points: in a depth-first tree, a node cuts off a child's subtree when no edge leads from
    that subtree to above the node.
    """
    graph, n_trials, records = _graph(trial, line), len(trial_group), np.bincount(trial)
    links = []
    for group in np.flatnonzero(np.bincount(trial_group) > 1):
        members = np.flatnonzero(trial_group == group)
        order, parent = depth_first_order(graph, members[0])
        visit = np.zeros(graph.shape[0], dtype=np.int64)
        visit[order] = np.arange(len(order))
        edges = graph[order]
        earliest = np.minimum.reduceat(visit[edges.indices], edges.indptr[:-1]).tolist()
        size = [1] * len(order)
        cut_off: dict[int, list[Ints]] = {}
        for child in range(len(order) - 1, 0, -1):
            node = int(parent[order[child]])
            above = int(visit[node])
            if node >= n_trials and earliest[child] >= above:
                subtree = order[child : child + size[child]]
                cut_off.setdefault(node - n_trials, []).append(subtree[subtree < n_trials])
            earliest[above] = min(earliest[above], earliest[child])
            size[above] += size[child]
        for link, parts in cut_off.items():
            rest = np.setdiff1d(members, np.concatenate(parts))
            largest = max([rest, *parts], key=lambda part: (records[part].sum(), -part.min()))
            links.append((link, np.setdiff1d(members, largest)))
    return sorted(links, key=lambda link: link[0])
