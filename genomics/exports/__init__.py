"""Any part of a call set, as a file in any format."""
