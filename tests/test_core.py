import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import bp_core as bp

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("decay", [0, 0.1])
@pytest.mark.parametrize(
    ("activation", "loss"),
    [("sigmoid", "squared"), ("sigmoid", "cross_entropy"), ("tanh", "squared")],
)
def test_a_step_follows_the_finite_difference_gradient(activation, loss, decay):
    rng = np.random.default_rng(0)
    X, T = rng.normal(size=(7, 3)), rng.uniform(size=(7, 2))
    net = bp.Network.random(3, 4, 2, seed=1, activation=activation)
    config = bp.Config(rate=1, epochs=1, loss=loss, weight_decay=decay)
    w, nudges = net.vector(), 1e-6 * np.eye(26)

    def error(weights):
        return bp.train(net.with_vector(weights), X, T, replace(config, epochs=0)).loss[:, 0]

    numerical = (error(w + nudges) - error(w - nudges)) / 2e-6
    np.testing.assert_allclose(
        w - bp.train(net, X, T, config).network.vector(), numerical, atol=1e-8
    )


def test_one_update_worked_on_paper():
    # h = o = 1/2, so delta_o = (1/2 - 1) / 4 = -1/8 and delta_h = 2 * delta_o / 4 = -1/16.
    net = bp.Network(W1=[[1.0]], b1=[-2.0], W2=[[2.0]], b2=[-1.0])
    fit = bp.train(net, [[2]], [[1]], bp.Config(rate=0.5, hidden_rate=4, epochs=1))
    assert fit.loss[0] == 1 / 8
    assert fit.network.vector().tolist() == [1 + 0.5, -2 + 0.25, 2 + 1 / 32, -1 + 1 / 16]
    assert net.vector().tolist() == [1, -2, 2, -1]


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_scikit_learn_follows_the_same_path(training, momentum):
    X, T = training
    rule = {"activation": "logistic", "solver": "sgd", "alpha": 0, "nesterovs_momentum": False}
    oracle = MLPClassifier(10, learning_rate_init=0.5, momentum=momentum, shuffle=False, **rule)
    net = bp.Network.random(4, 10, 3)
    oracle.partial_fit(X, T, classes=[0, 1, 2])
    del oracle._optimizer
    oracle.coefs_, oracle.intercepts_ = (
        [net.W1.copy(), net.W2.copy()],
        [net.b1.copy(), net.b2.copy()],
    )
    for _ in range(50):
        oracle.partial_fit(X, T)
    fit = bp.train(net, X, T, bp.Config(momentum=momentum, epochs=50, loss="cross_entropy"))
    np.testing.assert_allclose(fit.network.W1, oracle.coefs_[0], atol=1e-12)
    np.testing.assert_allclose(fit.network.b2, oracle.intercepts_[1], atol=1e-12)
    np.testing.assert_allclose(fit.loss[:-1], oracle.loss_curve_[1:], atol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shared", [{}, {"batch_size": 16}, {"schedule": bp.dynamic}])
def test_a_stack_equals_its_runs_alone_even_beside_a_diverging_one(training, shared, dtype):
    X, T = (A.astype(dtype) for A in training)
    own = {
        "rate": [0.5, 30, 1e6, 5] * 3,
        "momentum": [0.9, 0, 0.5, 0] * 3,
        "weight_decay": [0, 0, 1e3, 1e-3] * 3,
        "goal": [0.3, 0, 0, 0] * 3,
    }
    seeds = range(12)
    stack = bp.train(
        bp.Network.random(4, 5, 3, seeds), X, T, bp.Config(epochs=60, **own, **shared), seeds
    )
    assert stack.stopped[:4].tolist() == ["goal", "epochs", "diverged", "epochs"]
    assert stack.loss.dtype == dtype and np.isfinite(stack.network.vector()).all()
    for i in seeds:
        config = bp.Config(epochs=60, **{name: values[i] for name, values in own.items()}, **shared)
        solo = bp.train(bp.Network.random(4, 5, 3, i), X, T, config, i)
        assert (solo.epochs, solo.stopped) == (stack.epochs[i], stack.stopped[i])
        np.testing.assert_array_equal(solo.network.vector(), stack.network.vector()[i])
        np.testing.assert_array_equal(solo.accuracy, stack.accuracy[i, : solo.epochs + 1])
        assert (stack.loss[i, solo.epochs :] == solo.loss[-1]).all()


def test_online_training_is_one_step_a_sample(training):
    X, T = (A[::15] for A in training)
    net = stepped = bp.Network.random(4, 3, 3)
    for n in np.random.default_rng(7).permutation(5):
        stepped = bp.train(stepped, X[[n]], T[[n]], bp.Config(epochs=1)).network
    online = bp.train(net, X, T, bp.Config(epochs=1, batch_size=1), seed=7).network
    np.testing.assert_allclose(online.vector(), stepped.vector())


def test_the_schedules_worked_on_paper():
    after = np.array([0.9, 1.0, 1.04, 1.05, np.nan])
    epoch = bp.Epoch(
        1, first_rate=np.full(5, 3), rate=np.full(5, 2), before=np.ones(5), after=after
    )
    rate, keep = bp.adaptive(epoch)
    assert rate.tolist() == [2.1, 2, 2, 1.4, 1.4] and keep.tolist() == [1, 1, 1, 0, 0]
    assert bp.dynamic(epoch)[0][1] == pytest.approx(3 * np.e**2)


def test_a_rejected_step_counts_as_an_epoch_and_clears_the_momentum(training):
    def reject_second(epoch):
        return epoch.rate, epoch.number != 2

    net = bp.Network.random(4, 3, 3)
    config = bp.Config(momentum=0.9, epochs=3, schedule=reject_second, tolerance=1e-12)
    fit = bp.train(net, *training, config)
    assert fit.loss[2] == fit.loss[1] and (fit.epochs, fit.stopped) == (3, "epochs")
    plain = bp.train(net, *training, bp.Config(epochs=2))
    np.testing.assert_allclose(fit.network.vector(), plain.network.vector())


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


def test_finished_runs_leave_the_stack(training):
    sizes = []

    def counting(epoch):
        sizes.append(len(epoch.rate))
        return epoch.rate, True

    config = bp.Config(goal=[0.3, 0], epochs=100, schedule=counting)
    fit = bp.train(bp.Network.random(4, 10, 3, [0, 1]), *training, config, snapshots=[0, 90])
    assert sum(sizes) == fit.epochs.sum() < 200
    np.testing.assert_array_equal(fit.snapshots[90].W1[0], fit.network.W1[0])


def test_accuracy_goes_by_the_nearest_code_and_ties_by_the_first():
    pair = np.array([[0.0, 0], [0, 1], [1, 1]])
    assert bp.decode(np.array([[0.1, 0.2, 0.9, 0.9], [0.2, 0.9, 0.8, 0.0]]), pair).tolist() == [
        0,
        1,
        2,
        0,
    ]
    many = np.random.default_rng(0).integers(3, size=(4, 5, 300)).astype(float)
    np.testing.assert_array_equal(bp.decode(many), many.argmax(axis=1))


def test_huge_rates_print_nothing(training):
    with warnings.catch_warnings(action="error"):
        fit = bp.train(bp.Network.random(4, 3, 3), *training, bp.Config(rate=1e30, epochs=20))
        assert np.isfinite(fit.network.outputs(training[0])).all()


@pytest.mark.parametrize(
    "setting",
    [{"rate": 0}, {"rate": np.nan}, {"rate": "fast"}, {"hidden_rate": -1}, {"momentum": 1}]
    + [
        {"epochs": 1.5},
        {"batch_size": 0},
        {"loss": "hinge"},
        {"schedule": "adaptive"},
        {"goal": -1},
    ],
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} "):
        bp.Config(**setting)


def test_a_wrong_argument_is_named(training):
    (X, T), net = training, bp.Network.random(4, 3, 3)
    tanh = replace(net, activation="tanh")
    for name, arguments in [
        ("X", (net, X[:, :3], T)),
        ("X", (net, X * np.nan, T)),
        ("X and T", (net, X[1:], T)),
        ("T", (net, X, T[:, 0])),
        ("T", (net, X, T - 1)),
        ("b1", (replace(net, b1=np.zeros(2)), X, T)),
        ("activation", (replace(net, activation="relu"), X, T)),
        ("loss", (tanh, X, T, bp.Config(loss="cross_entropy"))),
        ("rate", (net, X, T, bp.Config(rate=[1, 2]))),
    ]:
        with pytest.raises(ValueError, match=f"^{name} "):
            bp.train(*arguments)
