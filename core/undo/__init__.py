"""Taking an import back. What it removes stays in the change log, and the file stays with the import."""
