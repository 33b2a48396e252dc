"""The trace store: importers, samples, and how a trace is drawn on a page."""
