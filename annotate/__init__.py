"""Open coding: reading rounds and notes."""
