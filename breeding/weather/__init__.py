"""Daily weather: storing it, finding its gaps, fetching what is missing, and showing it."""
