"""Gather what the figures and explorers draw, from any model's public methods."""
