"""Wrappers that also learn from a pool of unlabeled samples."""
