from core.models.imports import Import, ImportChunk, Imported
from core.models.jobs import Job
from core.models.programmes import ApiToken, Membership, Programme, User

__all__ = ["ApiToken", "Import", "ImportChunk", "Imported", "Job", "Membership", "Programme", "User"]
