import threading

import pytest

from rbridge_trees.runtime import threads
from rbridge_trees.runtime.threads import map_on_threads


@pytest.mark.parametrize("brief", [False, True])
def test_the_caller_works_only_if_turns_are_brief(brief):
    together = threading.Barrier(2)

    def work(item):
        together.wait(60)
        inner = map_on_threads(lambda _: threading.get_ident(), range(2), 2)
        assert inner == [threading.get_ident()] * 2
        return item, inner[0]

    items, workers = zip(*map_on_threads(work, range(6), 2, brief=brief), strict=True)
    assert items == tuple(range(6)) and len(set(workers)) == 2
    assert (threading.get_ident() in workers) == brief


def test_the_caller_hands_over_when_it_is_time_to_show_progress(monkeypatch):
    monkeypatch.setattr(threads, "_QUIET_SECONDS", 0)
    workers = map_on_threads(lambda _: threading.get_ident(), range(3), 1, brief=True)
    assert len(workers) == 3 and threading.get_ident() not in workers


@pytest.mark.parametrize("brief", [False, True])
def test_an_error_cancels_the_rest(brief):
    seen = []

    def work(item):
        seen.append(item)
        return 1 / (item - 1)

    with pytest.raises(ZeroDivisionError):
        map_on_threads(work, range(5), 1, brief=brief, cancel=lambda: seen.append("cancelled"))
    assert seen == [0, 1, "cancelled"]
