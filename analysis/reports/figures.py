from core.figures import COLOURS, figure, numbers, plain, points

__all__ = ["COLOURS", "figure", "numbers", "plain", "points"]
