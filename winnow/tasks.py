"""What a Dramatiq worker and the scheduler load: the broker, with every actor declared."""

import django

from winnow import use_settings

use_settings()
django.setup()

from core.broker import broker  # noqa: E402  (needs the settings)
from core.discovery import import_all  # noqa: E402

import_all("actors")

__all__ = ["broker"]
