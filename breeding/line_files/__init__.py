"""Files with a row for each line: germplasm tables, passports and pedigrees."""
