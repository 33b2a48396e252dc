"""Axial coding: groups of notes, failure modes and their counts."""
