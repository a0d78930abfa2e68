"""The main sweep as a JAX user would write it: jit, vmap and scan."""

import jax
import jax.numpy as jnp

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
