"""Evaluators that are plain code: free, quick and the same every time."""

from collections.abc import Mapping

from calibration.checks import amounts, customer_fit, json_shape, language, patterns, sources
from calibration.checks.check import Check
from core.errors import BadInput

__all__ = ["CHECKS", "Check"]

CHECKS: Mapping[str, Check] = {
    built_in.name: built_in
    for built_in in (
        sources.citation_bounds,
        sources.citations_in_retrieved,
        sources.no_superseded_source,
        sources.abstain_or_cite,
        sources.citations_resolve,
        amounts.no_unsourced_number,
        amounts.number_in_cited_passage,
        customer_fit.number_fits_customer,
        patterns.mentions_expected,
        patterns.fits_field,
        patterns.matches_pattern,
        json_shape.fits_json_schema,
        language.same_language,
    )
}


def check_named(name: str) -> Check:
    if name not in CHECKS:
        raise BadInput(f'There is no check "{name}". Choose from: {", ".join(CHECKS)}.')
    return CHECKS[name]
