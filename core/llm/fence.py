"""Users' text inside a prompt."""

import hashlib


def fenced(name: str, text: str) -> str:
    """Wrap `text` in tags that it cannot close, since they carry its own hash."""
    tag = f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"
