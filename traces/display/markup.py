"""A trace's text as safe HTML, with its citations and numbers marked."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from traces.citations import Marker, Target, find_markers, passage_finder
from traces.numbers import Number, find_numbers
from traces.record import TraceRecord

# Past this, marking up takes longer than a reader should wait, so the text is shown as typed.
LONGEST_MARKED_UP = 50_000


def as_markdown(text: str, citing: TraceRecord | None = None) -> SafeString:
    """With `citing`, markers become links to that trace's passages."""
    if len(text) > LONGEST_MARKED_UP:
        return as_plain(text)
    return SafeString(_markdown.render(text, {"citing": citing}))


def as_plain(text: str) -> SafeString:
    marked = escape(text) if len(text) > LONGEST_MARKED_UP else _marked(text, None)
    return format_html('<div class="plain">{}</div>', marked)


def _marked(text: str, citing: TraceRecord | None) -> SafeString:
    marks: list[Marker | Number] = [*find_numbers(text), *(find_markers(text) if citing else ())]
    parts, position = [], 0
    for mark in sorted(marks, key=lambda mark: mark.start):
        if mark.start < position:
            continue
        parts.append(escape(text[position : mark.start]))
        if isinstance(mark, Number):
            value, shown = f"{mark.value.normalize():f}", text[mark.start : mark.end]
            parts.append(format_html('<span data-number="{}">{}</span>', value, shown))
        elif citing:
            parts += [_citation(target, citing) for target in mark.targets]
        position = mark.end
    return mark_safe("".join([*parts, escape(text[position:])]))


def _citation(target: Target, trace: TraceRecord) -> SafeString:
    position = passage_finder(trace)(target)
    if position is None:
        return format_html(
            '<span class="cite broken" title="No such passage was retrieved">{} · not retrieved'
            "</span>",
            target,
        )
    return format_html(
        '<a class="cite" href="#passage-{0}" data-cites="{0}" aria-label="Passage {0}">{0}</a>',
        position + 1,
    )


def _text(_: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return _marked(tokens[at].content, env["citing"])


def _image(_: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """Loading an image would tell its host who read the trace, and when."""
    return format_html('<span class="tag">image: {}</span>', tokens[at].content or "not loaded")


def _link(self: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    tokens[at].attrs |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
    return self.renderToken(tokens, at, options, env)


def _cell(self: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """The Content-Security-Policy allows no inline style."""
    if style := tokens[at].attrs.pop("style", None):
        tokens[at].attrs["class"] = str(style).replace("text-align:", "align-")
    return self.renderToken(tokens, at, options, env)


# No raw HTML, and no link definitions, which would swallow a line such as `[1]: Prices`.
_markdown = MarkdownIt("js-default", {"breaks": True}).disable("reference")
_rules = {"text": _text, "image": _image, "link_open": _link, "th_open": _cell, "td_open": _cell}
for _token, _rule in _rules.items():
    _markdown.add_render_rule(_token, _rule)
