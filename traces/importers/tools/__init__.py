"""Readers for the exports of other tracing and evaluation tools."""

from collections.abc import Sequence

from traces.importers.tools.inspect_log import INSPECT
from traces.importers.tools.langfuse import LANGFUSE
from traces.importers.tools.langsmith import LANGSMITH
from traces.importers.tools.otel import OTEL
from traces.importers.tools.promptfoo import PROMPTFOO
from traces.importers.tools.tool import Tool

TOOLS: Sequence[Tool] = (OTEL, LANGFUSE, LANGSMITH, INSPECT, PROMPTFOO)

__all__ = ["TOOLS", "Tool"]
