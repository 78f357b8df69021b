"""Find photos, and turn them into features."""
