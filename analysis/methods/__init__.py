"""The statistics. Arrays and dataclasses in and out; nothing here imports Django."""
