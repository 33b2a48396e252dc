"""Asking a model for a reply in a given JSON shape."""
