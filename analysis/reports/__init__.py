"""What result pages show."""
