"""How a trace is drawn on a page."""
