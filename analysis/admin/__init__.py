from analysis.admin import models, runs, selection

__all__ = ["models", "runs", "selection"]
