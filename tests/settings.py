"""Winnow's own settings, in a home that this test process has to itself."""

import os
import tempfile

for name in [name for name in os.environ if name in ("DATABASE_URL", "REDIS_URL") or name.startswith("WINNOW_")]:
    if name not in ("WINNOW_REFERENCE", "WINNOW_PROGRAMS"):
        del os.environ[name]
os.environ["WINNOW_HOME"] = tempfile.mkdtemp(prefix="winnow-test-")
os.environ |= {"WINNOW_SILO_URL": "", "WINNOW_POWER_URL": ""}  # no test may reach the real services

from winnow.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # quick, since tests sign in often
