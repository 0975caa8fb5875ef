"""Finds declarations, so that adding an importer or an analysis means adding one module."""

import importlib
import importlib.util
import pkgutil

from django.apps import apps


def import_all(package_name: str) -> None:
    """Import every module of the package of this name, in each of Winnow's apps that has one."""
    for app in apps.get_app_configs():
        name = f"{app.name}.{package_name}"
        if "." not in app.name and importlib.util.find_spec(name):
            import_modules_of(name)


def import_modules_of(package: str) -> None:
    for module in pkgutil.iter_modules(getattr(importlib.import_module(package), "__path__", [])):
        importlib.import_module(f"{package}.{module.name}")
