"""Writing an evaluator's next version: forms, first drafts, trials, and what changed."""
