"""`fewest exact`."""

from typing import Annotated

from fewest.cli.declare import Option
from fewest.cli.options import (
    Choice,
    Delivery,
    Enumeration,
    Names,
    Question,
    Reading,
    TimeLimit,
    pairs,
)
from fewest.core.errors import InputError

_ALTERNATIVES = 5


def exact(
    question: Question,
    choice: Choice,
    enumeration: Enumeration,
    delivery: Delivery,
    reading: Reading,
    max_errors: Annotated[
        float, Option("N|SHARE", "Rows that may disagree with their group.", least=0)
    ] = 0,
    cost: Annotated[Names, Option("COLUMN=COST", "Find the cheapest set; others cost 1.")] = None,
    time_limit: TimeLimit = 60,
) -> None:
    """Find a smallest set of columns that determines the target, with proof."""
    from fewest.cli.deliver import deliver, job_data
    from fewest.cli.sets import print_sets
    from fewest.cli.status import running_job

    n_asked = sum(map(bool, vars(enumeration).values()))
    if n_asked + bool(delivery.output or delivery.report) > 1:
        raise InputError("--list, --count and --core each go alone, with no --output or --report.")
    costs = _costs(cost)
    with job_data(question, reading, delivery) as data:
        from fewest.exact.run import ExactOptions, run_exact

        options = ExactOptions(
            costs={data.features([name], "--cost")[0]: costs[name] for name in costs} or None,
            max_errors=int(max_errors) if float(max_errors).is_integer() else max_errors,
            as_is=question.as_is,
            time_limit=time_limit,
            alternatives=_ALTERNATIVES,
            **question.for_job(),
            **data.constraints(choice),
        )
        if n_asked:
            return print_sets(data, options, enumeration, as_json=delivery.as_json)
        with running_job("Searching") as progress:
            result = run_exact(data.X, data.y, options, progress=progress)
    return deliver(result, data, delivery)


def _costs(given: Names) -> dict[str, float]:
    texts = pairs(given, "--cost", "biopsy=40")
    try:
        return {name: float(cost) for name, cost in texts.items()}
    except ValueError:
        raise InputError("--cost needs a number after each =, as in biopsy=40.") from None
