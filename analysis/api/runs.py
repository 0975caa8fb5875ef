from typing import Any

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import exceptions, mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.reverse import reverse

from analysis.api.base import TABLE_RENDERERS, TableViewSet
from analysis.engine.declaration import analyses
from analysis.models import Publication, Run
from core.access import Action
from core.api import Regenerated, YesNoFilter, refuse_unknown, wants_csv
from core.errors import Refusal
from core.models import Import
from core.ui.downloads import table_response


class RunSerializer(serializers.ModelSerializer):
    published = serializers.BooleanField(help_text="Whether a version that was published rests on this run.")
    tables = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = (
            *("id", "title", "method", "method_version", "parameters", "seed", "key", "status", "error"),
            *("created_at", "finished_at", "published", "notes", "software", "tables"),
        )

    def get_tables(self, run: Run) -> dict[str, str]:
        tables = analyses()[run.method].tables if run.is_finished else ()
        return {
            table.name: reverse("api:run-table", [run.pk, table.name], request=self.context["request"])
            for table in tables
        }


class ImportSerializer(serializers.ModelSerializer):
    class Meta:
        model = Import
        fields = ("id", "kind", "file_name", "sha256", "created_at")


class RunDetailSerializer(RunSerializer):
    imports = ImportSerializer(many=True, source="all_imports", help_text="The files that the run's inputs came from.")

    class Meta(RunSerializer.Meta):
        fields = (*RunSerializer.Meta.fields, "imports")  # type: ignore[assignment]


class RunFilter(django_filters.FilterSet):
    method = django_filters.CharFilter()
    status = django_filters.ChoiceFilter(choices=Run.Status.choices)
    published = YesNoFilter()


TABLE_PAGE = inline_serializer(
    "TablePage",
    {
        "count": serializers.IntegerField(),
        **{link: serializers.URLField(allow_null=True) for link in ("next", "previous")},
        "results": serializers.ListField(child=serializers.DictField()),
    },
)


class Runs(mixins.ListModelMixin, mixins.RetrieveModelMixin, TableViewSet):
    """Analyses, with their settings and sources. Below the role of breeder, a token sees only published ones."""

    queryset = Run.objects.none()
    filterset_class = RunFilter
    lookup_value_regex = "[0-9]+"

    def get_queryset(self) -> QuerySet[Run]:
        user = self.request.user
        published = Publication.objects.filter(
            Q(version__run=OuterRef("pk")) | Q(version__validation__uses__run=OuterRef("pk"))
        )
        runs = Run.objects.restrict(user).filter(method__in=analyses()).annotate(published=Exists(published))
        return runs.filter(Q(published=True) | Q(pk__in=Run.objects.restrict(user, Action.BREED)))

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunDetailSerializer if self.action == "retrieve" else RunSerializer

    @extend_schema(
        parameters=[OpenApiParameter(name, int) for name in ("page", "page_size")],
        responses={(200, "application/json"): TABLE_PAGE, (200, "text/csv"): str},
    )
    @action(detail=True, url_path="tables/(?P<table>[a-z_]+)", url_name="table", renderer_classes=TABLE_RENDERERS)
    def result_table(self, request: Request, table: str, **kwargs: Any) -> HttpResponseBase:
        """One of a finished run's result tables."""
        refuse_unknown(request)
        run = self.get_object()
        try:
            if not run.is_finished:
                raise Refusal(f"Run {run.pk} has not finished.")
            result = analyses()[run.method].table(table)
        except Refusal as refusal:
            raise exceptions.NotFound(str(refusal)) from refusal
        rows = result.rows(run)
        if wants_csv(request):
            return table_response(f"run-{run.pk}-{table}.csv", result.columns, rows)  # streamed: it may be huge
        paged: Any = rows if isinstance(rows, QuerySet) else Regenerated(lambda: result.rows(run))
        page = self.paginate_queryset(paged) or ()
        return self.get_paginated_response([dict(zip(result.columns, row, strict=True)) for row in page])
