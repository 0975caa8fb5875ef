"""Tables of rows, as pages of JSON or as one CSV file."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework import exceptions, serializers, viewsets
from rest_framework.renderers import JSONRenderer
from rest_framework.utils.urls import replace_query_param

from core.api import CsvRenderer, csv_response, wants_csv

TABLE_RENDERERS = [JSONRenderer, CsvRenderer]
VERSION = OpenApiParameter("version", int, description="Pin this version, in place of the current one.")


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
