import warnings
from dataclasses import replace

import numpy as np
import pytest
from cores import SOURCE, loaded_anew
from sklearn.neural_network import MLPClassifier

import bp_core as bp

pytestmark = pytest.mark.filterwarnings("error")


def vector(net):
    return np.concatenate([part.ravel() for layer in net.layers for part in layer])


def with_vector(net, w):
    shapes = [part.shape for layer in net.layers for part in layer]
    parts = np.split(w, np.cumsum([np.prod(shape) for shape in shapes]))
    parts = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]
    return net.with_weights(parts[::2], parts[1::2])


KINDS = [
    ("sigmoid", None, "squared"),
    ("sigmoid", None, "cross_entropy"),
    ("tanh", None, "squared"),
    ("tanh", "sigmoid", "cross_entropy"),
    ("relu", None, "squared"),
    ("relu", "softmax", "cross_entropy"),
    ("tanh", "linear", "squared"),
]


@pytest.mark.parametrize("decay", [0, 0.1])
@pytest.mark.parametrize("hidden", [4, (4, 3), (3, 4, 2)])
@pytest.mark.parametrize(("activation", "output", "loss"), KINDS)
def test_a_step_follows_the_finite_difference_gradient(activation, output, loss, hidden, decay):
    rng = np.random.default_rng(0)
    X, T = rng.normal(size=(7, 3)), rng.dirichlet([1, 1], size=7)
    net = bp.Network.random(3, hidden, 2, seed=1, activation=activation, output=output)
    config = bp.Config(rate=1, epochs=1, loss=loss, weight_decay=decay)
    w, nudges = vector(net), 1e-6 * np.eye(vector(net).size)

    def error(weights):
        return bp.train(with_vector(net, weights), X, T, replace(config, epochs=0)).loss[0]

    numerical = [(error(w + nudge) - error(w - nudge)) / 2e-6 for nudge in nudges]
    step = w - vector(bp.train(net, X, T, config).network)
    np.testing.assert_allclose(step, numerical, atol=1e-8)


def test_one_update_worked_on_paper():
    # h = o = 1/2, so delta_o = (1/2 - 1) / 4 = -1/8 and delta_h = 2 * delta_o / 4 = -1/16.
    net = bp.Network(W1=[[1.0]], b1=[-2.0], W2=[[2.0]], b2=[-1.0])
    fit = bp.train(net, [[2]], [[1]], bp.Config(rate=0.5, hidden_rate=4, epochs=1))
    assert fit.loss[0] == 1 / 8
    assert vector(fit.network).tolist() == [1 + 0.5, -2 + 0.25, 2 + 1 / 32, -1 + 1 / 16]
    assert vector(net).tolist() == [1, -2, 2, -1]


@pytest.mark.parametrize("rule", [{}, {"momentum": 0.9}, {"optimizer": "adam"}])
@pytest.mark.parametrize(("hidden", "activation"), [((10,), "sigmoid"), ((10, 6, 5), "relu")])
def test_scikit_learn_follows_the_same_path(training, hidden, activation, rule):
    X, T = training
    deep = activation == "relu"
    net = bp.Network.random(4, hidden, 3, activation=activation, output="softmax" if deep else None)
    config = bp.Config(rate=0.02, epochs=50, loss="cross_entropy", **rule)
    same = {"solver": config.optimizer, "momentum": config.momentum, "learning_rate_init": 0.02}
    plain = {"alpha": 0, "nesterovs_momentum": False, "shuffle": False}
    oracle = MLPClassifier(hidden, "relu" if deep else "logistic", **same, **plain)
    y = T.argmax(axis=1) if deep else T  # class numbers select its softmax
    oracle.partial_fit(X, y, classes=[0, 1, 2])
    del oracle._optimizer
    oracle.coefs_ = [W.copy() for W, b in net.layers]
    oracle.intercepts_ = [b.copy() for W, b in net.layers]
    for _ in range(50):
        oracle.partial_fit(X, y)
    fit = bp.train(net, X, T, config)
    for n, (W, b) in enumerate(fit.network.layers):
        np.testing.assert_allclose(W, oracle.coefs_[n], atol=1e-10)
        np.testing.assert_allclose(b, oracle.intercepts_[n], atol=1e-10)
    np.testing.assert_allclose(fit.loss[:-1], oracle.loss_curve_[1:], atol=1e-10)


def test_a_linear_output_fits_a_function_and_has_no_accuracy():
    x = np.linspace(-3, 3, 40)[:, None]
    net = bp.Network.random(1, 8, 1, activation="tanh", output="linear")
    fit = bp.train(net, x, 5 * np.sin(x), bp.Config(optimizer="adam", rate=0.05))
    assert abs(fit.network.outputs(x) - 5 * np.sin(x)).max() < 0.2
    assert np.isnan(fit.accuracy).all()


def test_the_output_has_its_own_activation():
    kinds = [bp.Network.random(2, 2, 2, activation=f).output for f in ("sigmoid", "tanh", "relu")]
    assert kinds == ["sigmoid", "tanh", "sigmoid"]


@pytest.mark.parametrize(("output", "expected"), [("sigmoid", 20 + np.log(2)), ("softmax", 20)])
def test_the_cross_entropy_of_a_saturated_output(output, expected):
    net = bp.Network(W1=[[0]], b1=[0], W2=[[0, 0]], b2=[20, 0], output=output)
    fit = bp.train(net, np.zeros((1, 1), "f4"), [[0, 1]], bp.Config(loss="cross_entropy", epochs=0))
    assert fit.loss[0] == pytest.approx(expected)


def test_the_outputs_are_quiet_far_from_zero():
    assert bp.Network(W1=[[1]], b1=[0]).outputs([[-1000], [0], [1000]]).tolist() == [
        [0],
        [0.5],
        [1],
    ]


def test_a_plain_run_needs_nothing_of_the_extras(training):
    basics, _extras = SOURCE.split("# ---- Part 3")
    core = loaded_anew(basics)
    config = core.Config(rate=2, momentum=0.9, batch_size=25, goal=0.005)
    assert core.train(core.Network.random(4, 5, 3), *training, config).accuracy[-1] == 1


def test_the_weights_go_by_their_names_too_but_cannot_be_set_by_them():
    net = bp.Network.random(2, (3, 4), 1)
    assert net.W1 is net.W[0] and net.b3 is net.b[2] and not hasattr(net, "W4")
    with pytest.raises(AttributeError):
        net.W1 = 0
    with pytest.raises(ValueError, match="not .'W3'"):
        bp.Network(W1=[[0]], b1=[0], W3=[[0]])


@pytest.mark.parametrize("schedule", [bp.constant, bp.dynamic])
def test_single_precision_stays_single(training, schedule):
    X, T = training
    fit = bp.train(bp.Network.random(4, 3, 3), X.astype("f4"), T, bp.Config(schedule=schedule))
    assert fit.network.W1.dtype == np.float32


def test_weights_decay_and_biases_do_not():
    net = bp.Network(W1=[[2.0]], b1=[-2.0], W2=[[4.0]], b2=[-2.0])  # gives exactly 1/2 for x = 1
    fit = bp.train(net, [[1]], [[0.5]], bp.Config(rate=0.5, weight_decay=0.5, epochs=1))
    assert fit.loss[0] == 0.25 * (4 + 16) and vector(fit.network).tolist() == [1.5, -2, 3, -2]


@pytest.mark.parametrize("size", [1, 2])
def test_batches_keep_their_momentum_and_the_last_one_may_be_short(training, size):
    X, T = (A[::15] for A in training)
    net, shuffler = bp.Network.random(4, 3, 3), np.random.default_rng(7)
    w, step = vector(net), 0
    for _epoch in range(2):
        for rows in np.split(shuffler.permutation(5), range(size, 5, size)):
            moved = bp.train(with_vector(net, w), X[rows], T[rows], bp.Config(epochs=1)).network
            step = 0.9 * step + vector(moved) - w
            w = w + step
    fit = bp.train(net, X, T, bp.Config(epochs=2, batch_size=size, momentum=0.9), seed=7)
    np.testing.assert_allclose(vector(fit.network), w)


def test_the_schedules_worked_on_paper():
    epochs = [bp.Epoch(1, 3, 2, before=1, after=after) for after in (0.9, 1, 1.04, 1.05, np.nan)]
    answers = [(2.1, True), (2, True), (2, True), (1.4, False), (1.4, False)]
    assert list(map(bp.adaptive, epochs)) == answers
    assert bp.dynamic(epochs[1])[0] == pytest.approx(3 * np.e**2)


def test_a_rejected_step_counts_as_an_epoch_and_clears_the_momentum(training):
    def reject_second(epoch):
        return epoch.rate, epoch.number != 2

    net = bp.Network.random(4, 3, 3)
    config = bp.Config(momentum=0.9, epochs=3, schedule=reject_second, tolerance=1e-12)
    fit = bp.train(net, *training, config)
    assert fit.loss[2] == fit.loss[1] and (fit.epochs, fit.stopped) == (3, "epochs")
    plain = bp.train(net, *training, bp.Config(epochs=2))
    np.testing.assert_allclose(vector(fit.network), vector(plain.network))


def test_goal_and_tolerance_stop_at_the_first_epoch_that_meets_them(training):
    net = bp.Network.random(4, 10, 3)
    loss = bp.train(net, *training, bp.Config(epochs=300)).loss
    flat = 1 + np.argmax(abs(np.diff(loss)) < 1e-3)
    for config, end in [
        (bp.Config(goal=0.2), (np.argmax(loss < 0.2), "goal")),
        (bp.Config(tolerance=1e-3), (flat, "plateau")),
        (bp.Config(tolerance=1e-3, min_epochs=200), (201, "plateau")),
    ]:
        fit = bp.train(net, *training, config)
        assert (fit.epochs, fit.stopped) == end and len(fit.loss) == fit.epochs + 1


def test_a_schedule_sees_plain_numbers_that_stay_as_they_were(training):
    seen = []

    def halving(epoch):
        seen.append(epoch.rate)
        return epoch.rate / 2 if epoch.after < epoch.before else epoch.rate, True

    fit = bp.train(bp.Network.random(4, 3, 3), *training, bp.Config(schedule=halving, epochs=3))
    assert seen == [0.5, 0.25, 0.125] and np.shape(seen) == (3,)
    assert type(fit.epochs) is int and type(fit.stopped) is str


def test_a_snapshot_after_the_stop_is_the_final_network(training):
    net = bp.Network.random(4, 10, 3)
    fit = bp.train(net, *training, bp.Config(goal=0.3, epochs=100), snapshots=[0, 1, 90])
    same = [vector(net), vector(bp.train(net, *training, bp.Config(epochs=1)).network)]
    np.testing.assert_array_equal(
        list(map(vector, fit.snapshots.values())), [*same, vector(fit.network)]
    )


def test_a_run_that_diverges_keeps_its_last_finite_weights(training):
    fit = bp.train(bp.Network.random(4, 3, 3), *training, bp.Config(rate=1e6, weight_decay=1e3))
    assert fit.stopped == "diverged" and np.isfinite([*vector(fit.network), *fit.loss]).all()


@pytest.mark.parametrize(
    ("outputs", "T", "accuracy"),
    [
        ([[0.01], [0.98], [0.4], [0.3]], [[0], [1], [0], [1]], 0.75),
        ([[-0.1], [0.2]], [[-1], [1]], 1),
        ([[0.6, 0.1, 0.9], [0.1, 0.6, 0.2]], [[1, 0, 0], [0, 1, 0]], 0.5),  # a class is absent
        ([[0.5, 0.5], [0.5, 0.5]], [[0.9, 0.1], [0.1, 0.9]], 0.5),  # a tie goes to the first
        ([[0.1, 0.2], [0.2, 0.9], [0.9, 0.4]], [[0, 0], [0, 1], [1, 1]], 1),
    ],
)
def test_accuracy_goes_by_the_targets_that_were_given(outputs, T, accuracy):
    net = bp.Network(W1=np.arctanh(outputs), b1=np.zeros(len(T[0])), activation="tanh")
    assert bp.train(net, np.eye(len(T)), T, bp.Config(epochs=0)).accuracy[0] == accuracy


def test_huge_rates_print_nothing(training):
    with warnings.catch_warnings(action="error"):
        fit = bp.train(bp.Network.random(4, 3, 3), *training, bp.Config(rate=1e30, epochs=20))
        assert np.isfinite(fit.network.outputs(training[0])).all()


@pytest.mark.parametrize(
    "setting",
    [{"rate": 0}, {"rate": np.nan}, {"momentum": 1}, {"loss": "hinge"}]
    + [{"optimizer": "lbfgs"}, {"schedule": "adaptive"}],
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} "):
        bp.Config(**setting)


def test_a_wrong_argument_is_named(training):
    (X, T), net = training, bp.Network.random(4, 3, 3)
    tanh = bp.Network.random(4, 3, 3, activation="tanh")
    for name, arguments in [
        ("X", (net, X[:, :3], T)),
        ("X", (net, X * np.nan, T)),
        ("T", (net, X[1:], T)),
        ("T", (net, X, T[:, 0])),
        ("T", (net, X, T - 1)),
        ("loss", (bp.Network.random(4, 3, 3, output="softmax"), X, T)),
        ("loss", (tanh, X, T, bp.Config(loss="cross_entropy"))),
    ]:
        with pytest.raises(ValueError, match=f"^{name} "):
            bp.train(*arguments)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"b1": [0, 0]}, "b1"),
        ({"activation": "swish"}, "activation"),
        ({"output": "max"}, "activation and output"),
    ],
)
def test_a_wrong_network_is_named(change, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        bp.Network(**{"W1": [[0]], "b1": [0], "W2": [[0]], "b2": [0]} | change)
