"""Reading and writing tables as people save them. Nothing here imports Django."""
