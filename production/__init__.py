"""Trusted evaluators watching live traces, and what their verdicts can and cannot say."""
