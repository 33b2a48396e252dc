"""Fail a test whose page asks for a name that is not there.

Django shows nothing in its place, so a slip would silently empty a tag or drop a form's fields.
"""

import logging
from collections.abc import Mapping, Sequence

import pytest
from django.template.base import Variable, VariableDoesNotExist, VariableNode
from django.template.context import BaseContext

# Attributes that templates look for on several kinds of object, of which only some have them.
OPTIONAL = {
    *("chips", "chosen", "every", "former_names", "is_sealed"),
    *("member", "mode", "prompt", "tool_rules"),
}
MAY_LACK_ANYTHING = (type(None), Mapping, Sequence, BaseContext)


def missing_attribute(error):
    """Describe a failed look-up, unless it was for something that may well be absent."""
    if not isinstance(error, VariableDoesNotExist):
        return None
    name, owner = error.params
    if name in OPTIONAL or not name.isidentifier() or isinstance(owner, MAY_LACK_ANYTHING):
        return None
    return f"{type(owner).__name__} has no {name}"


def is_printed_without_a_value(expression, context):
    """Tell whether `{{ expression }}` starts with an unknown name, and has no default."""
    names = expression.var.lookups if isinstance(expression.var, Variable) else None
    has_default = any(each.__name__ in ("default", "yesno") for each, _ in expression.filters)
    return names and names[0] not in context and not has_default


@pytest.fixture(autouse=True)
def templates_find_their_names(monkeypatch):
    missing, render = set(), VariableNode.render

    def watched(node, context):
        if is_printed_without_a_value(node.filter_expression, context):
            missing.add(f"{node.origin.template_name} prints {node.token.contents}")
        return render(node, context)

    def note_failed_lookup(record):
        """Django logs each one, even inside an `if`. Returning nothing drops the record."""
        if problem := missing_attribute(record.exc_info[1]):
            missing.add(problem)

    logger = logging.getLogger("django.template")
    logger.setLevel(logging.DEBUG)
    monkeypatch.setattr(logger, "filters", [note_failed_lookup])
    monkeypatch.setattr(VariableNode, "render", watched)
    yield
    assert not missing, "; ".join(sorted(missing))
