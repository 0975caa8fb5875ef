"""Runs, results, publication, selection lists and the nightly update."""
