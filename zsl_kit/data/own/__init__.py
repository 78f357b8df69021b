"""Data as people keep it: a trait table, with photos or a table of features."""
