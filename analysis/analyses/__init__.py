"""The analyses that users start, a module each."""
