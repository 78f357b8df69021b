"""Losses, networks and the one training loop."""
