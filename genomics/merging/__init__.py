"""Joining calls that come from different files, batches or panels."""
