from django.db import models

from core.models.fields import FreeText
from core.models.people import Project


class ModelCall(models.Model):
    """A model's reply, kept under a hash of the whole request so that it is paid for once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    request_hash = models.CharField(max_length=64)
    model = FreeText()
    system = FreeText()
    user = FreeText()
    reply = FreeText(blank=True)
    problem = FreeText(blank=True)  # why the reply is unusable: cut off, refused, empty
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    cost = models.DecimalField(max_digits=14, decimal_places=8, null=True)  # dollars, if known
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "request_hash"], name="one_call_per_request")
        ]
