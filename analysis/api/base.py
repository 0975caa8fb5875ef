"""Tables of rows, as pages of JSON or as one CSV file."""

from collections.abc import Mapping
from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework import exceptions, serializers, viewsets
from rest_framework.renderers import JSONRenderer
from rest_framework.utils.urls import replace_query_param

from breeding.models import Germplasm
from core.api import CsvRenderer, csv_response, wants_csv

TABLE_RENDERERS = [JSONRenderer, CsvRenderer]
VERSION = OpenApiParameter("version", int, description="Pin this version, in place of the current one.")


class LineFilter(django_filters.CharFilter):
    """Finds a line's rows by any of its names, with those computed for lines since merged into it."""

    def __init__(self, *args: Any, copied_name: str = "", **kwargs: Any) -> None:
        """`copied_name` is a field that keeps the name that the line had at the time."""
        super().__init__(*args, help_text="A line's name or synonym.", **kwargs)
        self.copied_name = copied_name

    def filter(self, rows: QuerySet, name: str) -> QuerySet:
        if not name:
            return rows
        own = Q(germplasm__in=Germplasm.objects.called(name).with_merged().values("pk"))
        return rows.filter(own | Q(**{self.copied_name: name}) if self.copied_name else own)


class TableViewSet(viewsets.GenericViewSet):
    own_parameters: tuple[str, ...] = ()

    def asked_version(self) -> int | None:
        text = self.request.query_params.get("version")
        if text is not None and not (text.isdecimal() and len(text) < 10):
            raise exceptions.ParseError("The version must be a whole number.")
        return None if text is None else int(text)

    def table(
        self,
        name: str,
        rows: QuerySet,
        serializer: type[serializers.Serializer],
        about: Mapping[str, Any] | None = None,
    ) -> HttpResponse:
        """Links to further pages pin the version in `about`, so a publication between pages cannot mix two."""
        response: HttpResponse
        if wants_csv(self.request):
            data = serializer(rows, many=True).data
            response = csv_response(name, list(serializer().fields), (row.values() for row in data))
        else:
            response = page = self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)
            page.data = {**(about or {}), **page.data}
            for link in ("next", "previous"):
                if about and page.data[link]:
                    page.data[link] = replace_query_param(page.data[link], "version", about["version"])
        if about:
            response["Winnow-Version"] = about["version"]
        return response
