"""The steps of loading a file of plots: read its rows, find their trials and plots, and store what is new."""
