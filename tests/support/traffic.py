"""How much a worker sends back in each pass over files."""

import contextlib
import pickle
from unittest import mock

from rbridge_trees.scanning.parts import Kept


@contextlib.contextmanager
def measuring_traffic():
    """A list that gets the bytes of each pass's largest reply. On files, a task is one piece."""
    traffic, total = [], Kept.total

    def measured_total(kept, work, add, label):
        sizes = []

        def measured_work(arrays):
            reply = work(arrays)
            sizes.append(len(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)))
            return reply

        result = total(kept, measured_work, add, label)
        traffic.append(max(sizes))
        return result

    with mock.patch.object(Kept, "total", measured_total):
        yield traffic
