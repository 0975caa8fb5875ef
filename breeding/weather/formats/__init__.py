"""Readers of weather files, which work without Django. `reader.read_weather` is the way in."""
