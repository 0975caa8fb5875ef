"""The site: settings, URLs, the embedded services, `serve` and `demo`."""

import os


def use_settings() -> None:
    """Point Django at Winnow's settings. `WINNOW_SETTINGS` may name a module that extends them."""
    # Another project's DJANGO_SETTINGS_MODULE, left in the shell, must not be picked up.
    os.environ["DJANGO_SETTINGS_MODULE"] = os.environ.get("WINNOW_SETTINGS", "winnow.settings")
