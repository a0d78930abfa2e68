"""Records the NumPy calls of one epoch, and replays them for the others, as JAX's jit does.

A replay runs none of the core's Python, allocates nothing, and skips what is constant or unused.
That is right only for plain functions, which make the same calls whenever the shapes are the same.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from bp_lab.experiments.stacks.many import Many
from bp_lab.experiments.stacks.tape import Call, Unstackable, home, owner, recording, run
from bp_lab.experiments.stacks.trees import Tree, leaves, mapped

Step = Callable[[], object]
MOST_RECORDINGS = 3  # Adam's memory, for one, has its final layout only after the first epoch
CACHE_LINE = 64  # bytes


class Replay:
    """Does `state = function(state, *extras)` again and again. The state is a tree of `Many`.

    The state's arrays are reused, so their numbers last only until the next `advance`.
    """

    def __init__(self, function: Callable[..., Tree], state: Tree) -> None:
        self.function = function
        self.state = state
        self.recordings = 0
        self.is_too_large = False
        self.steps: list[Step] | None = None
        self.extras: list[np.ndarray] = []  # where the steps look for them

    def advance(self, *extras: Many) -> None:
        if self.steps is not None:
            for place, extra in zip(self.extras, extras, strict=True):
                place[...] = extra.data
            for step in self.steps:
                step()
        elif self.is_too_large:
            self.state = self.function(*mapped(copied, (self.state, *extras)))
        else:
            self.record(*mapped(copied, (self.state, *extras)))

    def record(self, state: Tree, *extras: Many) -> None:
        self.recordings += 1
        if self.recordings > MOST_RECORDINGS:
            raise Unstackable

        layout_before = layout(state)  # taken now, since the function may change the lists
        inputs = arrays(state)
        self.extras = arrays(extras)
        given = inputs + self.extras
        with recording() as tape:
            result = self.function(state, *extras)
            self.state = mapped(partial(apart_from, given), result)

        if layout(self.state) != layout_before:
            return
        self.is_too_large = not tape.is_whole
        if tape.is_whole:
            outputs = arrays(self.state)
            calls = needed(without_broadcasts(tape.calls), given, outputs)
            self.steps = feedback(calls, outputs, inputs) + compiled(calls, given + outputs)


def arrays(tree: Tree) -> list[np.ndarray]:
    return [leaf.data for leaf in leaves(tree)]


def copied(leaf: Many) -> Many:
    return leaf.holding(np.array(leaf.data, order="F"))


def layout(tree: Tree) -> str:
    """All that a plain function can learn of a tree without looking at its numbers."""
    return repr(mapped(lambda leaf: (type(leaf), leaf.data.shape, leaf.dtype), tree))


def apart_from(inputs: list[np.ndarray], result: Many) -> Many:
    """A result that is an input gets its own memory, since the next epoch overwrites the inputs."""
    if home(result.data) in map(home, inputs):
        return result.holding(run(np.array, result.data))
    return result.holding(result.data)


def feedback(calls: list[Call], outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[Step]:
    """The steps that make one epoch's results the next one's inputs."""
    read = {home(argument) for call in calls for argument in call.arguments}
    return [
        partial(place.__setitem__, ..., result)
        for place, result in zip(inputs, outputs, strict=True)
        if home(place) in read
    ]


def without_broadcasts(calls: list[Call]) -> list[Call]:
    """NumPy is far quicker on operands of one shape, and a constant is stretched only once."""
    stretched: dict[tuple, np.ndarray] = {}
    rewritten = []
    for function, arguments, result in calls:
        operands = list(arguments)
        by_element = isinstance(function, np.ufunc) and not function.signature
        for place, operand in enumerate(arguments):
            if not by_element or np.shape(operand) in ((), result.shape):
                continue
            key = operand.ctypes.data, operand.shape, operand.strides, result.shape
            if key not in stretched:
                stretched[key] = np.full_like(result, operand, operand.dtype)
                rewritten.append(Call(np.array, (operand,), stretched[key]))
            operands[place] = stretched[key]
        rewritten.append(Call(function, tuple(operands), result))
    return rewritten


def needed(calls: list[Call], inputs: list[np.ndarray], outputs: list[np.ndarray]) -> list[Call]:
    """The calls on the way from the inputs to the outputs."""
    varying = set(map(home, inputs))
    from_inputs = []
    for call in calls:
        if not varying.isdisjoint(map(home, call.arguments)):
            varying.add(home(call.result))
            from_inputs.append(call)

    wanted = set(map(home, outputs))
    to_outputs = []
    for call in reversed(from_inputs):
        if home(call.result) in wanted:
            wanted.update(map(home, call.arguments))
            to_outputs.append(call)
    return to_outputs[::-1]


class Scratch:
    """Memory for the results in between. It is reused soon, and so stays in the cache."""

    def __init__(self) -> None:
        self.blocks: dict[int, np.ndarray] = {}  # by the home of the array that moved there
        self.free: dict[int, list[np.ndarray]] = defaultdict(list)  # by size
        self.views: dict[tuple, np.ndarray] = {}  # few objects, so that they stay in the cache too

    def take(self, array: np.ndarray) -> None:
        size = owner(array).nbytes
        self.blocks[home(array)] = self.free[size].pop() if self.free[size] else aligned(size)

    def release(self, array_home: int) -> None:
        block = self.blocks.pop(array_home, None)
        if block is not None:
            self.free[block.nbytes].append(block)

    def placed(self, value: np.ndarray) -> np.ndarray:
        """The value, or what stands for it if it has moved here."""
        block = self.blocks.get(home(value))
        if block is None:
            return value
        offset = 0 if value.base is None else value.ctypes.data - value.base.ctypes.data
        key = id(block), offset, value.shape, value.strides, value.dtype
        if key not in self.views:
            self.views[key] = np.ndarray(
                value.shape, value.dtype, block.data, offset, value.strides
            )
        return self.views[key]


def aligned(size: int) -> np.ndarray:
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size]


def compiled(calls: list[Call], lasting: list[np.ndarray]) -> list[Step]:
    """A step for each call. The lasting arrays stay where they are."""
    stay = set(map(home, lasting))
    last_use = {home(value): n for n, call in enumerate(calls) for value in call.arguments}
    scratch = Scratch()
    steps = []
    for n, call in enumerate(calls):
        arguments = [scratch.placed(argument) for argument in call.arguments]
        for used in map(home, call.arguments):
            if last_use[used] == n:
                scratch.release(used)
        if home(call.result) not in stay:
            scratch.take(call.result)
        steps.append(step_for(call.function, arguments, scratch.placed(call.result)))
    return steps


as_array = lru_cache(64, typed=True)(np.array)


def step_for(function: Callable, arguments: list, out: np.ndarray) -> Step:
    if function in (np.array, np.asarray):
        return partial(out.__setitem__, ..., arguments[0])
    if not isinstance(function, np.ufunc):
        return lambda: np.copyto(out, function(*arguments))

    precision = np.result_type(*arguments)
    operands = [  # NumPy would convert a number again at each call
        as_array(argument, precision) if isinstance(argument, int | float) else argument
        for argument in arguments
    ]
    if function in (np.maximum, np.minimum):  # these take `out` by name only, which is slower
        return partial(function, *operands, out=out)
    return partial(function, *operands, out)
