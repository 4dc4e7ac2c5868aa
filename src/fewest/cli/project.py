"""`fewest project`."""

from typing import Annotated

from fewest.cli.declare import Option
from fewest.cli.options import Delivery, Question, Reading, TimeLimit, Validation


def project(
    question: Question,
    validation: Validation,
    delivery: Delivery,
    reading: Reading,
    components: Annotated[
        int | None, Option("N", "The number of directions; found by default.", least=1)
    ] = None,
    max_components: Annotated[
        int | None, Option("N", "The most directions to find.", least=1)
    ] = None,
    tolerance: Annotated[
        float | None, Option("NATS", "The least that a direction must add.", least=0)
    ] = None,
    sparse: Annotated[bool, Option("", "Use few columns in each direction.")] = False,
    time_limit: TimeLimit = None,
) -> None:
    """Find the few linear combinations of numeric columns that carry the signal."""
    from fewest.cli.deliver import deliver, job_data
    from fewest.cli.status import running_job

    with (
        job_data(question, reading, delivery, validation) as data,
        running_job("Projecting", compiles=False) as progress,
    ):
        from fewest.projection.run import ProjectOptions, run_project

        options = ProjectOptions(
            n_components=components,
            max_components=max_components,
            tolerance=tolerance,
            sparse=sparse,
            skip_text=True,
            time_limit=time_limit,
            **question.for_job(),
            **validation.for_job(),
        )
        result = run_project(
            data.X, data.y, options, progress=progress, interruptible=True, **data.per_row
        )
    deliver(result, data, delivery)
