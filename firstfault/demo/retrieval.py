"""The help centre example, run afresh for the demo."""

import runpy

from django.conf import settings

from evals.engine.folder import read_suite
from evals.engine.grading import Grader
from evals.engine.record import Run, new_run
from evals.engine.suite import Output, Suite, Target
from evals.engine.targets import Reach

EXAMPLE = settings.ASSETS / "examples" / "help-centre"


def example_suite() -> Suite:
    """Each variant is the outputs that its search gives now, since a server runs no commands."""
    suite = read_suite(EXAMPLE)
    answer = runpy.run_path(str(EXAMPLE / "search.py"))["answer"]
    targets = [
        Target(
            name=target.name,
            outputs=f"search.py {target.name}",
            recorded={case.id: Output(**answer(case.input, target.name)) for case in suite.cases},
        )
        for target in suite.targets
    ]
    return suite.model_copy(update={"targets": targets})


def example_run(suite: Suite) -> Run:
    """Both variants, side by side."""
    grader, reach = Grader(suite, "smoke"), Reach()
    first, *others = (
        new_run(suite, target, "smoke", [grader.run_case(c, target, reach) for c in suite.cases])
        for target in suite.targets
    )
    return first.model_copy(update={"variants": others})
