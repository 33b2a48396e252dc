"""Measurements as people read them: in words, side by side, and in a log."""
