"""Readers for the exports of other tracing and evaluation tools."""

from collections.abc import Sequence

from traces.importers.tools.tool import Tool

TOOLS: Sequence[Tool] = ()

__all__ = ["TOOLS", "Tool"]
