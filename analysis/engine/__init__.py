"""How runs are planned, stored, computed and reused."""
