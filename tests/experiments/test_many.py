"""Whatever is done to a Many gives each network's own answer, run or replayed, or it raises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bp_lab.experiments.stacks import plain
from bp_lab.experiments.stacks.many import Many
from bp_lab.experiments.stacks.replay import Replay
from bp_lab.experiments.stacks.stand_ins import Translator
from bp_lab.experiments.stacks.tape import Unstackable


def in_place(a, b):
    c = a.copy()
    alias, number = c, c[0, 0]
    alias *= 2
    number += 1
    c -= b
    return c + number


def through_a_view(a, b):
    c = a.copy()
    view = c.T
    view *= 2
    return c


def accumulated(a, b):
    total = np.zeros_like(a)
    for row in b:
        total += row
    return total


# Each takes two square matrices.
COVERED = [
    *(lambda a, b: a + b, lambda a, b: 1 - a * b, lambda a, b: -a / (2 + b * b), in_place),
    *(lambda a, b: a.T, lambda a, b: a.transpose(), lambda a, b: np.transpose(a, (1, 0))),
    *(lambda a, b: a @ b, lambda a, b: np.dot(a.T, b), lambda a, b: a.dot(b[0]), accumulated),
    *(lambda a, b: a[0] @ b, lambda a, b: a[0] @ b[:, 0], lambda a, b: np.dot(2, a)),
    *(lambda a, b: np.outer(a[0], b[-1]), lambda a, b: np.matmul(a[:, :1], b[:1])),
    *(lambda a, b: a.sum(), lambda a, b: np.sum(a, 0), lambda a, b: a.sum(axis=-1, keepdims=True)),
    *(lambda a, b: a.mean(), lambda a, b: np.mean(a, axis=0, keepdims=True), lambda a, b: sum(a)),
    *(
        lambda a, b: a.sum(axis=(0, 1)),
        lambda a, b: np.average(a, 1),
        lambda a, b: np.max(a, axis=1),
    ),
    *(lambda a, b: a.sum(keepdims=True), lambda a, b: (a > b).mean(), lambda a, b: a.argmax(1)),
    *(lambda a, b: a / len(a) / a.shape[1] / np.size(b), lambda a, b: a / np.shape(b)[0]),
    *(lambda a, b: a[::-1, 1:], lambda a, b: a[..., 0], lambda a, b: a[:, None] * b),
    *(lambda a, b: a[[0, 0], [1, 0]], lambda a, b: a[np.eye(len(a), dtype=bool)]),
    *(lambda a, b: a.reshape(-1), lambda a, b: np.reshape(a.T, (1, -1)), lambda a, b: a.ravel()),
    *(lambda a, b: np.tanh(a) ** 2, lambda a, b: np.maximum(a, b[0]), lambda a, b: abs(a)),
    *(lambda a, b: np.clip(a, -0.5, b), lambda a, b: a.clip(0, None), lambda a, b: 2**a),
    *(lambda a, b: np.where(a > 0, a, 0.1 * b), lambda a, b: (a > 0).astype(float)),
    *(lambda a, b: np.arange(len(a)) * a, lambda a, b: a - np.eye(len(a))[:, :1]),
    *(lambda a, b: np.eye(len(a))[::-1] @ a, lambda a, b: a @ np.arange(len(a))),
    *(lambda a, b: a * list(range(len(a))), lambda a, b: np.float32(2) * a),
    *(lambda a, b: np.array(a), lambda a, b: float(a[0, 0]) * b, lambda a, b: max(a.sum(), 0)),
    *(lambda a, b: np.linalg.norm(a), lambda a, b: np.linalg.norm(a, axis=0), lambda a, b: a),
    *(lambda a, b: a.argmax(), lambda a, b: min(a[0]), lambda a, b: np.count_nonzero(a > b)),
]
REFUSED = [
    *(lambda a, b: np.vstack([a, b]), lambda a, b: np.array([a, b]), through_a_view),
    *(lambda a, b: a[a > 0], lambda a, b: np.einsum("ij->ji", a), lambda a, b: np.sort(a)),
    *(
        lambda a, b: np.add.reduce(a),
        lambda a, b: int(a[0, 0]),
        lambda a, b: np.eye(3)[a.argmax(1)],
    ),
    *(lambda a, b: a if a.sum() > 0 else b, lambda a, b: np.diag(a), lambda a, b: a.sum(0, float)),
    *(lambda a, b: np.multiply(a, 2, out=b), lambda a, b: a.tolist(), lambda a, b: sorted(a[0])),
    *(lambda a, b: a[np.arange(len(a)), b.argmax(1)], lambda a, b: a.reshape(-1, order="F")),
]


def check(function, seed, count, size, shared):
    """Gives new arrays five times, so that all but the first go through a replay."""
    twin, rng = Translator()(function), np.random.default_rng(seed)
    replay = Replay(lambda _last, a, b: [twin(a, b)], [])
    for _call in range(5):
        a, b = rng.integers(-9, 9, (2, count, size, size)) / 4
        b = b[:1] if shared else b
        replay.advance(Many.of(a), Many.of(b))
        (found,) = replay.state
        for n in range(count):
            expected = np.asarray(function(a[n].copy(), b[n % len(b)].copy()))
            own = found.data[..., n % found.data.shape[-1]]
            assert own.shape == expected.shape
            np.testing.assert_allclose(own, expected, 1e-12, 1e-12)
    assert replay.steps is not None


cases = given(st.integers(0, 99), st.integers(1, 4), st.integers(2, 4), st.booleans())
quick = settings(max_examples=6, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("function", COVERED)
@quick
@cases
def test_what_students_write_is_plain_and_replayed(function, seed, count, size, shared):
    assert plain.obstacle(function) == ""
    check(function, seed, count, size, shared)


@pytest.mark.parametrize("function", REFUSED)
def test_what_a_stack_lacks_is_refused(function):
    with pytest.raises((Unstackable, TypeError, AttributeError, IndexError)):
        check(function, 0, 3, 3, False)


def gives_a_square(function):
    result = function(np.eye(3), np.eye(3))
    return np.shape(result) == (3, 3)


SQUARES = list(filter(gives_a_square, COVERED))


@settings(quick, max_examples=150)
@given(st.tuples(*map(st.sampled_from, [SQUARES, SQUARES, COVERED])), st.integers(0, 99))
def test_any_chain_is_right(functions, seed):
    def chain(a, b):
        for function in functions:
            a = function(a, b)
        return a

    check(chain, seed, 3, 3, False)


def test_results_that_are_inputs_are_read_before_they_are_overwritten():
    replay = Replay(lambda pair: [pair[0] + pair[1], pair[0]], [Many.of([1]), Many.of([0])])
    for _call in range(9):
        replay.advance()
    assert [part.data.item() for part in replay.state] == [55, 34]


@pytest.mark.parametrize("classes", [2, 3, 12, 13])
@pytest.mark.parametrize("odd", [0, np.nan])
def test_the_quick_argmax_has_numpys_ties(classes, odd):
    many = np.random.default_rng(0).integers(3, size=(9, 300, classes)).astype(float)
    many[1, 2, 1] = odd
    np.testing.assert_array_equal(Many.of(many).argmax(1).data.T, many.argmax(2), strict=True)
