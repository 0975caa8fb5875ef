from core.admin import imports, jobs, programmes

__all__ = ["imports", "jobs", "programmes"]
