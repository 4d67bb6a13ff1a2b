"""Prints how many distinct edges of a CSV file lie on a loop, by Polars and SciPy.

Usage: loops.py FILE
"""

import json
import sys

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components


def looping_edges(file: str) -> int:
    # Categorical columns share one numbering, which spares a join.
    edges = pl.read_csv(file, schema={"from": pl.Categorical, "to": pl.Categorical})
    sources, targets = (column.to_physical().to_numpy() for column in edges)
    nodes = int(max(sources.max(), targets.max())) + 1
    present = np.ones(len(edges), dtype=np.int8)
    graph = csr_array((present, (sources, targets)), shape=(nodes, nodes))
    _, group = connected_components(graph, connection="strong")
    return edges.filter(group[sources] == group[targets]).n_unique()


if __name__ == "__main__":
    print(json.dumps({"no_loops": looping_edges(sys.argv[1])}))
