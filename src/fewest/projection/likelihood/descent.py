"""L-BFGS from a good first guess at the curvature, which SciPy's version cannot take."""

from collections.abc import Callable

from fewest.projection.arrays import Array

Objective = Callable[[Array], tuple[float, Array]]
_MAX_CUTS, _MOST_SCALE = 4, 2.0


def climb(
    objective: Objective,
    precondition: Callable[[Array], Array],
    start: tuple[Array, float, Array],
    n_steps: int,
    least_gain: float,
) -> tuple[Array, float]:
    """Maximise from a point, with its value and gradient, until a step promises too little.

    Returns the best point and its value.
    """
    point, value, gradient = start
    memory: list[tuple[Array, Array, float]] = []
    for _ in range(n_steps):
        step = _newton_step(gradient, memory, precondition)
        promise = gradient @ step
        if not promise > 2 * least_gain:
            break
        for _ in range(_MAX_CUTS):
            new_value, new_gradient = objective(point + step)
            if new_value > value + 1e-4 * promise:
                break
            # Go to the top of the parabola through what is known, but not too far back.
            cut = max(0.1, promise / (2 * (promise + value - new_value)))
            step, promise = cut * step, cut * promise
        else:
            break
        change = gradient - new_gradient
        if (bend := step @ change) > 1e-3 * promise:
            memory.append((step, change, bend))
        point, value, gradient = point + step, new_value, new_gradient
    return point, value


def _newton_step(
    gradient: Array,
    memory: list[tuple[Array, Array, float]],
    precondition: Callable[[Array], Array],
) -> Array:
    shares = []
    for step, change, bend in reversed(memory):
        shares.append(step @ gradient / bend)
        gradient = gradient - shares[-1] * change
    result = precondition(gradient)
    if memory:  # The last step shows by what factor the first guess is off.
        _, change, bend = memory[-1]
        result *= min(_MOST_SCALE, bend / (change @ precondition(change)))
    for (step, change, bend), share in zip(memory, reversed(shares), strict=True):
        result = result + (share - change @ result / bend) * step
    return result
