"""Decisions, as pure functions of the history: what runs next, and what the outcomes mean."""
