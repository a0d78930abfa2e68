"""Wrong cores are stopped with the slip named, and right ones pass however they are written."""

import linecache
import re
from pathlib import Path
from types import ModuleType

import pytest
from conftest import released
from cores import SOURCE, written

from bp_lab.checking import checker, judging
from bp_lab.checking.steps import SAID, STEPS
from bp_lab.project import authorship, watchdog
from bp_lab.project.trials import Wrong, attempt, loaded_core

SIGMOID, SLOPE = "1 / (1 + np.exp(-z))", "a * (1 - a)"
STEP, BACK = "momentum * step - rate * gradient", "(delta @ W[i].T) * slope(A[i])"

# Written otherwise than steps.toml has them, since only the results count.
WRONG = [
    (SIGMOID, "1 / 1 + np.exp(-z)", "sigmoid", "in brackets"),
    (SIGMOID, "1 / (1 + np.exp(-np.clip(z, -5, 5)))", "sigmoid", "are clipped"),
    (SIGMOID, "np.exp(z) / (1 + np.exp(z))", "sigmoid", "overflows"),
    (SIGMOID, "1 / (1 + __import__('math').exp(-z))", "sigmoid", "whole array"),
    (SLOPE, "np.exp(-a) / (1 + np.exp(-a)) ** 2", "sigmoid_slope", "in terms of z"),
    (SLOPE, "a(1 - a)", "sigmoid_slope", "needs a *"),
    (SLOPE, "a - a ^ 2", "sigmoid_slope", "written **"),
    (SLOPE, "np.dot(a, 1 - a)", "sigmoid_slope", "use *"),
    ("f(A[i] @ W[i] + b[i])", "f(X.dot(W[i]) + b[i])", "forward", "X is fed"),
    ("f(A[i] @ W[i] + b[i])", "b[i] + f(A[i] @ W[i])", "forward", "after the activation"),
    ("miss * slope(O)", "miss * slope(Z)", "squared", "net input z"),
    ("np.sum(miss * miss) / (2 * len(T))", "miss**2 / 2 / len(T)", "squared", "still an array"),
    (BACK, "(delta @ W[i].T) @ slope(A[i])", "backward", "use *"),
    (BACK, "delta * slope(A[i])", "backward", "skips the weights"),
    (BACK, "(delta @ dW[-1].T) * slope(A[i])", "backward", "through the gradient"),
    ("delta.sum(axis=0) / N", "np.sum(delta) / N", "backward", "axis=0"),
    ("A[i].T @ delta / N", "np.clip(A[i].T @ delta / N, -1, 1)", "backward", "are clipped"),
    ("A[i].T @ delta / N", "np.matrix(A[i].T @ delta / N)", "backward", "plain NumPy array"),
    ("A[i].T @ delta / N", "(A[i].T @ delta / N).tolist()", "backward", "plain NumPy array"),
    ("delta, f.slope)", "delta, g.slope)", "backprop", "f and g are mixed up"),
    (STEP, "momentum * step - (1 - momentum) * rate * gradient", "update", "MATLAB"),
    ("return w + step, step", "w += step; return w, step", "update", "w is changed in place"),
    (
        "rng.uniform(-0.5, 0.5, (inputs, units))",
        "np.zeros((inputs, units))",
        "random_layer",
        "equal",
    ),
    ("W = rng.uniform", "W = np.random.uniform", "random_layer", "do not come from rng"),
    ("T, g.slope)", "T, g.slope(O))", "backprop", "not its result"),
    ("A[i].T @ delta", "A[i].T() @ delta", "backward", "are not functions"),
    ("dW.append(A[i].T @ delta / N)", "dW[i] = A[i].T @ delta / N", "backward", "Use append"),
    ("steps[i] = W_step, b_step", "steps[i][0] = W_step", "one_epoch", "a whole new one"),
    (STEP, f"{STEP} if step.any() else -gradient", "update", "The first step"),
    ("    return dW[::-1]", "        return dW[::-1]", "backward", "first turn of a loop"),
    ("delta.sum(axis=0) / N", "-np.mean(delta, 0)", "backward", "sign of db"),
    ("            steps[i] = W_step, b_step\n", "", "one_epoch", "momentum is forgotten"),
    ("O.argmax(axis=1) == T.argmax(axis=1)", "O.argmax(0) == T.argmax(0)", "accuracy", "axis=1"),
]


def results(source, *changes):
    for old, new in changes:
        assert source.count(old) == 1
        source = source.replace(old, new)
    Path("bp_core.py").write_text(source, "utf-8")
    module = ModuleType("mine")
    linecache.clearcache()
    attempt(lambda: exec(compile(source, Path("bp_core.py").resolve(), "exec"), vars(module)))
    told = {}
    for name, test in checker.tests(module).items():
        if name != "train" or not any(told.values()):
            told[name] = str(checker.fault_in(test) or "")
    return told


def message(*changes):
    (told,) = filter(None, results(SOURCE, *changes).values())
    return told


@pytest.mark.parametrize(("old", "new", "function", "slip"), WRONG)
def test_a_slip_is_named_at_its_own_function_alone(old, new, function, slip):
    told = message((old, new))
    assert f": {function} " in told.splitlines()[0]
    assert [slip in line for line in told.splitlines() if "Likely slip" in line] == [True]


@pytest.mark.parametrize("name", STEPS)
def test_every_known_slip_is_rejected_and_told_from_the_others(name):
    for slip in STEPS[name]["slips"]:
        with pytest.raises(Wrong) as caught:
            judging.judge(name, judging.with_slips(name, [slip]))
        assert SAID[slip[0]] in str(caught.value), slip


def test_two_slips_at_once_are_both_named():
    told = message((" / (2 * len(T))", " / 2"), ("miss * slope(O)", "miss"))
    assert "should be their mean" in told and "slope of the activation is missing" in told


def test_an_unknown_slip_gets_the_numbers_and_no_guess():
    told = message((SLOPE, "a * (1.1 - a)"))
    assert "Likely" not in told and "a = [[0.5]" in told
    assert re.search(r"(?s)Expected:.*0.25.*Actual:.*0.3 ", told)


@pytest.mark.parametrize(
    ("new", "said"),
    [
        ("raise NotImplementedError", "sigmoid_slope is still blank"),
        ("b = a * (1 - a); raise NotImplementedError", "sigmoid_slope has no return"),
        ("raise NotImplementedError; return a", "sigmoid_slope stops at this line"),
        ("return b * (1 - a)", "sigmoid_slope stops with NameError"),
        ("input()", "sigmoid_slope stops with EOFError: nobody is there"),
        ("return sigmoid_slope(a)", "sigmoid_slope does not come to an end"),
    ],
)
def test_code_that_gives_no_result_gets_its_line(new, said):
    line = 1 + SOURCE[: SOURCE.index(SLOPE)].count("\n")
    told = message((f"return {SLOPE}", new))
    assert told.startswith(f"bp_core.py, line {line}: {said}") and new in told


@pytest.mark.parametrize(
    ("new", "said"),
    [
        ("    return a * （1 - a)", "English keyboard"),
        ("return a * (1 - a)", "must be indented"),
        ("slope = a * (1 - a)", "must be indented"),
    ],
)
def test_code_that_python_cannot_read_gets_advice(new, said):
    with pytest.raises(Wrong, match=said):
        results(SOURCE, (f"    return {SLOPE}", new))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("return w + step, step", "w + step, step", "should end with `return w, step`"),
        ("def backward(", "def backwards(", "name 'backward' is not defined"),
        ("step: Array, gradient: Array, rate: float, momentum: float", "step", "TypeError"),
        (
            "gradient, layer_rate",
            "2 * gradient, layer_rate",
            "train does not end at the right weights",
        ),
        ("1 - a * a", "1 - a", "With tanh hidden units"),
        ("E, O - T", "E, T - O", "the cross_entropy loss"),
    ],
)
def test_other_faults_are_stopped(old, new, said):
    assert said in message((old, new))


def test_an_idea_in_one_of_the_ten_functions_is_sent_to_the_model_notebook():
    xavier = "rng.uniform(-1, 1, (inputs, units)) * np.sqrt(6 / (inputs + units))"
    told = message(("rng.uniform(-0.5, 0.5, (inputs, units))", xavier))
    assert "own_ideas.ipynb" in told and "own_ideas.ipynb" in authorship.supplied()["notebooks"]


def test_a_slope_in_terms_of_z_is_called_that():
    swish = "Activation(lambda z: z * sigmoid(z), lambda z: sigmoid(z) * (1 + z - z * sigmoid(z)))"
    told = results(f"{SOURCE}\nACTIVATIONS['swish'] = {swish}")["train"]
    assert "The slope of swish is written in terms of z" in told


def test_the_hints_for_backward_run_as_they_are_typed():
    hints = " ".join(STEPS["backward"]["hints"])
    lines = "N = len(delta)", "A[i].T @ delta / N", "delta.sum(axis=0) / N", BACK
    assert all(line in hints and line in SOURCE for line in lines)


def test_a_core_that_is_laid_out_otherwise_is_checked_as_a_whole():
    old = released(2, "en")["bp_core.py"]
    assert results(old) == {"train": ""}
    assert "right weights" in results(old, ("a * (1.0 - a)", "a"))["train"]
    assert "still blank" in results(released(2, "en", "--exercise")["bp_core.py"])["train"]


TEXTBOOK = """
def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-np.clip(z, -500, 500)))

def forward(W, b, X, f):
    A = [X]
    for weights, bias in zip(W, b):
        Z = np.dot(A[-1], weights) + bias.reshape(1, -1)
        A.append(f(Z))
    return A[:-1], Z

def squared(Z, O, T, slope):
    return np.mean(0.5 * np.sum((T - O) ** 2, axis=1)), -(T - O) * slope(O)

def backward(W, A, delta, slope):
    dW, db = [None] * len(W), [None] * len(W)
    for i in range(len(W) - 1, -1, -1):
        dW[i] = (1 / delta.shape[0]) * np.dot(A[i].transpose(), delta)
        db[i] = np.mean(delta, axis=0)
        delta = delta.dot(W[i].T)
        delta *= slope(A[i])
    return dW, db

def update(weights, previous, grad, eta, alpha):
    if alpha == 0:
        return weights - eta * grad, -eta * grad
    change = -eta * grad
    change += alpha * previous
    return [weights + change, change]

def random_layer(inputs, units, rng):
    return rng.random((inputs, units)) - 0.5, rng.random(units) - 0.5

def accuracy(O, T):
    return np.sum(np.argmax(O, axis=1) == np.argmax(T, axis=1)) / len(T)
"""
LOOPS = """
def sigmoid(z):
    return 0.5 + 0.5 * np.tanh(z / 2)

def squared(Z, O, T, slope):
    E, delta = 0, np.zeros(O.shape)
    for n in range(O.shape[0]):
        for k in range(O.shape[1]):
            E += (O[n, k] - T[n, k]) ** 2 / 2
            delta[n, k] = (O[n, k] - T[n, k]) * slope(O[n, k])
    return float(E / len(O)), delta

def backward(W, A, delta, slope):
    dW, db = [np.zeros(w.shape) for w in W], [np.zeros(w.shape[1]) for w in W]
    for n in range(len(delta)):
        d = delta[n]
        for layer in range(len(W) - 1, -1, -1):
            dW[layer] += np.outer(A[layer][n], d) / len(delta)
            db[layer] += d / len(delta)
            d = np.einsum("ij,j->i", W[layer], d) * slope(A[layer][n])
    return dW, db

def update(w, step, gradient, rate, momentum):
    new = np.zeros_like(w)
    for i in range(len(w)):
        new[i] = momentum * step[i] - rate * gradient[i]
    return w + new, new

def one_epoch(W, b, steps, batches, gradients, move):
    for batch in batches:
        dW, db = gradients(W, b, batch[0], batch[1])
        weights = [move(i, W[i], steps[i][0], dW[i]) for i in range(len(W))]
        biases = [move(i, b[i], steps[i][1], db[i]) for i in range(len(W))]
        W, b = [pair[0] for pair in weights], [pair[0] for pair in biases]
        steps = [[w[1], bias[1]] for w, bias in zip(weights, biases)]
    return W, b, steps

def accuracy(O, T):
    return sum(1 for o, t in zip(O, T) if t[np.argmax(o)] == max(t)) / len(T)
"""


@pytest.mark.parametrize("solution", ["", TEXTBOOK, LOOPS])
def test_any_right_solution_passes(solution):
    assert (written(solution) != SOURCE) == bool(solution)
    assert results(written(solution)) == dict.fromkeys([*STEPS, "train"], "")


SWALLOWING = """def sigmoid_slope(a):
    while True:
        try:
            while True: pass
        except: pass
"""
XOR = """
X, T = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]])
print(train(Network.random(2, 4, 1), X, T, Config(epochs=12_000)).epochs)
"""


def test_an_endless_loop_is_ended_and_the_other_functions_are_still_judged(core_from, monkeypatch):
    monkeypatch.setattr(watchdog, "CALL_SECONDS", 2)
    core_from(written(SWALLOWING))
    check = checker.checked()
    assert check.verdicts == dict.fromkeys(STEPS, "right") | {"sigmoid_slope": "wrong"}
    assert re.match(
        r"(?s).*sigmoid_slope does not come to an end.*while True", str(check.first_fault)
    )


def test_a_long_trial_at_the_end_is_allowed_but_an_endless_one_is_not(
    core_from, monkeypatch, capsys
):
    core_from(SOURCE)
    Path("bp_core.py").write_text(SOURCE + XOR, "utf-8")
    assert checker.checked() == (dict.fromkeys([*STEPS, "train"]), "")
    assert capsys.readouterr().out == "12000\n"

    monkeypatch.setattr(watchdog, "LOAD_SECONDS", 2)
    Path("bp_core.py").write_text(SOURCE + SWALLOWING + "sigmoid_slope(0)", "utf-8")
    with pytest.raises(Wrong, match="does not come to an end"):
        loaded_core()


def test_right_code_that_would_make_a_long_build_is_named(core_from):
    Path("lab.toml").write_text("runs = 1000", "utf-8")
    core_from(written(LOOPS))
    assert re.match(r"(?s)backward is slow.*about \d+ minutes", checker.checked().slowness)
    core_from(written(TEXTBOOK))
    assert checker.checked().slowness == ""
