"""Files that define traits. Each format is put into the words of the plain table, which is then read in one way."""
