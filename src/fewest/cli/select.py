"""`fewest select`."""

from typing import Annotated

from fewest.cli.declare import Option
from fewest.cli.options import Choice, Delivery, Question, Reading, TimeLimit, Validation


def select(
    question: Question,
    choice: Choice,
    validation: Validation,
    delivery: Delivery,
    reading: Reading,
    tolerance: Annotated[
        float | None,
        Option("SCORE", "The score to give up for fewer columns; automatic by default.", least=0),
    ] = None,
    held_out: Annotated[
        bool,
        Option(
            "",
            "Repeat the selection without some rows, and score it on them.",
            "--held-out/--no-held-out",
        ),
    ] = True,
    time_limit: TimeLimit = None,
) -> None:
    """Choose the few columns that predict the target, on noisy data."""
    from fewest.cli.deliver import deliver, job_data
    from fewest.cli.status import running_job

    with (
        job_data(question, reading, delivery, validation) as data,
        running_job("Selecting") as progress,
    ):
        from fewest.selection.run import SelectOptions, run_select

        options = SelectOptions(
            tolerance="auto" if tolerance is None else tolerance,
            holdout=held_out,
            time_limit=time_limit,
            **data.constraints(choice),
            **question.for_job(),
            **validation.for_job(),
        )
        result = run_select(
            data.X, data.y, options, progress=progress, interruptible=True, **data.per_row
        )
    deliver(result, data, delivery)
