"""The forms for adding and changing a monitor."""

from decimal import Decimal
from typing import Any

from django import forms

from calibration.judges.versions import versions_of
from calibration.measurements.trust import trust_of
from calibration.models import EvaluatorVersion
from core.models import Member
from core.web.forms import Form
from production.monitors.managing import (
    HIGHEST_BUDGET,
    LARGEST_SAMPLE,
    MonitorSettings,
    running_monitors_of,
)


class MonitorSettingsForm(Form):
    """What can be changed about a running monitor."""

    per_week = forms.IntegerField(
        label="Traces a week",
        required=False,
        min_value=1,
        max_value=LARGEST_SAMPLE,
        help_text="Leave it empty for every new trace, or give a fair sample's size, such as 200.",
    )
    budget = forms.DecimalField(
        label="Budget, in dollars a week",
        required=False,
        min_value=Decimal("0.01"),
        max_value=HIGHEST_BUDGET,
        decimal_places=2,
        help_text="It is spread over the week. Leave it empty for no limit. Checks cost nothing.",
    )
    advisory = forms.BooleanField(
        label="Advisory only",
        required=False,
        help_text="For a minor fault. Under Lowest confidence, the traces that fail only advisory "
        "monitors come after those that fail any other.",
    )

    @property
    def settings(self) -> MonitorSettings:
        """The settings that were entered."""
        return MonitorSettings(
            **{name: self.cleaned_data[name] for name in MonitorSettingsForm.base_fields}
        )


class MonitorForm(MonitorSettingsForm):
    """A new monitor: its evaluator, with the trusted ones offered first, and its settings."""

    include_existing = forms.BooleanField(
        label="Also score the traces that are already here", required=False
    )
    override = forms.BooleanField(
        label="Run it even if it is not trusted",
        required=False,
        help_text="Your name then stands beside its verdicts.",
    )

    def __init__(self, lead: Member, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        free = versions_of(lead).exclude(pk__in=running_monitors_of(lead).values("version"))
        free = free.exclude(kind=EvaluatorVersion.Kind.IMPORTED)
        levels = trust_of(free)
        self.choices = [
            (version.pk, f"{version}: {levels[version].level.words.lower()}")
            for version in sorted(levels, key=lambda version: not levels[version].is_trusted)
        ]
        self.fields["version"] = forms.ChoiceField(label="Check or judge", choices=self.choices)
        self.order_fields(["version"])
