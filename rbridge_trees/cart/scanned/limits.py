"""The fixed sizes that decide what is counted, gathered or refused. None depends on the free memory."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Limits:
    in_memory_cells: int = 10_000_000  # A table of no more rows times predictors is fitted in memory.
    gathered_cells: int = 10_000_000  # The rows of small nodes are gathered, up to so many cells at a time.
    small_node_rows: int = 20_000
    pass_bytes: int = 32 << 20  # Of the sums that a worker sends in one pass.
    most_values: int = 4096  # A predictor with more is coded by ranges,
    ranges: int = 1024  # of which it has so many.
    most_slices: int = 256  # A range is cut into at most so many in one pass.
    most_column_cells: int = 4_000_000  # For one predictor in one node.
    most_nodes: int = 1_000_000  # In all the trees of a fit, before they are pruned.


LIMITS = Limits()
