import time

import bp_lab as lab
from bp_lab.experiments import progress, running


def test_a_stack_moves_the_bar_before_it_ends(iris, monkeypatch):
    shown, stacked = [], running.stacked

    def update(bar, step):
        bar.n += step
        shown.append(round(bar.n / bar.total, 6))

    def waiting(job, tell):  # holds the stack still after each epoch, until the bar has moved
        def tell_and_wait(share):
            tell(share)
            deadline = time.monotonic() + 30
            while share not in shown and time.monotonic() < deadline:
                time.sleep(0.001)

        return stacked(job, tell_and_wait)

    monkeypatch.setattr(progress, "INTERVAL", 0.001)
    monkeypatch.setattr(running, "stacked", waiting)
    monkeypatch.setattr("tqdm.tqdm.update", update)
    lab.sweep(iris, runs=1, epochs=4)
    assert sorted(set(shown)) == [0, 0.25, 0.5, 0.75]
