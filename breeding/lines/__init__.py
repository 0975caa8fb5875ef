"""Lines: how their names compare, their pedigrees and passports, their files, their pages and merges."""
