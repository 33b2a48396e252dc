"""Refuse a run that could not finish, before it starts and before anything is paid for."""

from collections.abc import Iterable
from decimal import Decimal

from core.errors import BadInput
from core.jobs.spending import HIGHEST_CAP
from core.llm.config import require_endpoint_for_job
from core.llm.messages import ModelName
from core.llm.prices import require_price
from evaluators.base import Evaluator


def require_ready(
    evaluator: Evaluator, max_cost: Decimal | None = None, *, has_work: bool = True
) -> None:
    """Raise BadInput if workers could not run this evaluator within this cap.

    A run that only reads stored results back needs no model. A changed script is refused even
    then, since those results are no longer its own.
    """
    evaluator.require_unchanged()
    require_models_ready(evaluator.models if has_work else [], max_cost)


def require_models_ready(models: Iterable[ModelName], max_cost: Decimal | None = None) -> None:
    """Raise BadInput unless each model has a key and, under a spending cap, a known price."""
    if max_cost is not None and not (max_cost.is_finite() and 0 < max_cost < HIGHEST_CAP):
        raise BadInput(f"A spending cap is an amount of dollars above 0 and below {HIGHEST_CAP:,}.")
    for model in models:
        require_endpoint_for_job(model)
        if max_cost is not None:
            require_price(model)
