"""Scores and diagnostics: arrays in, numbers and tables out."""
