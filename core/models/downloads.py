"""Files that a job has prepared. They are in the database, since the worker may be on another machine."""

from django.db import models

from core.models.imports import Chunk, KeptFile
from core.models.jobs import Job
from core.models.programmes import Programme


class Download(KeptFile):
    programme = models.ForeignKey(Programme, models.PROTECT, related_name="downloads")
    job = models.OneToOneField(Job, models.CASCADE, related_name="download")
    created_at = models.DateTimeField("prepared", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_name


class DownloadChunk(Chunk):
    programme_path = "download__programme"

    download = models.ForeignKey(Download, models.CASCADE, related_name="chunks", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["download", "position"], name="download_chunk_unique")]
