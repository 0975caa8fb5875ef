"""The stages that analyses are built from. Each takes its snapshot, computes from it, and stores its rows."""
