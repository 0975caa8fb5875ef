"""The Dramatiq broker. It connects only when a message is sent, so foreground commands need none."""

from typing import Any

import dramatiq
from django.conf import settings
from django.db import connections
from dramatiq.brokers.redis import RedisBroker
from periodiq import PeriodiqMiddleware

_A_DAY = 24 * 60 * 60


class CloseConnections(dramatiq.Middleware):
    """Give each message a fresh database connection, so that workers outlive a restart of PostgreSQL."""

    def after_process_message(self, *args: Any, **kwargs: Any) -> None:
        connections.close_all()


# Dramatiq's usual time limit and retries are left out: fits run for hours, and `core.jobs` decides what to try again.
# A scheduled message still counts when busy workers reach it late.
broker = RedisBroker(url=settings.REDIS_URL, middleware=[PeriodiqMiddleware(skip_delay=_A_DAY), CloseConnections()])
dramatiq.set_broker(broker)
