"""Keeping the file that a job has prepared, for a while."""

import tempfile
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from core.chunking import chunks_of
from core.models import Download, Job

DAYS_KEPT = 7


def keep_download(job: Job, file_name: str, content: Iterable[bytes]) -> Download:
    """Old downloads go as a new one comes, and so does that of an earlier attempt at the job."""
    with tempfile.TemporaryFile() as file:
        file.writelines(content)
        with transaction.atomic():
            Download.objects.filter(Q(created_at__lt=timezone.now() - timedelta(DAYS_KEPT)) | Q(job=job)).delete()
            download = Download.objects.create(programme=job.programme, job=job, file_name=file_name, size=file.tell())
            file.seek(0)
            download.keep(chunks_of(file))
    return download
