"""The main sweep as a JAX user would write it: jit, vmap and scan."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)  # the arrays passed in decide the precision


def sweep(X, T, epochs):
    """A compiled function from (weights, rates, momenta) to loss and accuracy by run and epoch."""
    y = T.argmax(axis=1)

    def error(weights):
        W1, b1, W2, b2 = weights
        O = jax.nn.sigmoid(jax.nn.sigmoid(X @ W1 + b1) @ W2 + b2)
        return jnp.sum((O - T) ** 2) / (2 * len(X)), jnp.mean(O.argmax(axis=1) == y)

    def one_run(weights, rate, momentum):
        def epoch(state, _):
            weights, steps = state
            record, slopes = jax.value_and_grad(error, has_aux=True)(weights)
            steps = jax.tree.map(lambda step, slope: momentum * step - rate * slope, steps, slopes)
            return (jax.tree.map(jnp.add, weights, steps), steps), record

        start = weights, jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(epoch, start, length=epochs + 1)[1]

    return jax.jit(jax.vmap(one_run))


if __name__ == "__main__":  # times the work in an .npz file, and saves the final losses beside it
    work = np.load(sys.argv[1])
    compiled = sweep(work["X"], work["T"], 1000)
    arguments = tuple(work[name] for name in ("W1", "b1", "W2", "b2")), work["rate"], work["alpha"]
    for _ in range(int(sys.argv[3])):
        began = time.perf_counter()
        loss, _accuracy = jax.block_until_ready(compiled(*arguments))
        print(time.perf_counter() - began)
    np.save(sys.argv[2], loss[:, -1])
