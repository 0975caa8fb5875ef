"""Finding lines by what people remember of them."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import BooleanField, F, Func, Q, Value
from django.db.models.functions import Coalesce

from breeding.lines.spelling import near_matches, typed
from breeding.models import Germplasm, Synonym
from breeding.models.germplasm import line_spellings
from core.contributions import Found, Scope
from core.errors import Refusal
from core.models import Programme
from core.search import best_first, has_words
from core.sections import Link
from core.text import some, tidy


class _AnyDetail(Func):
    """Whether one of a line's attributes or passport values, or its stage, has a key and value that meet a test."""

    output_field = BooleanField()

    def __init__(self, test: str, *texts: str) -> None:
        super().__init__(F("attributes"), F("passport"), F("stage"), *map(Value, texts))
        self.test = test

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        parts = [compiler.compile(expression) for expression in self.get_source_expressions()]
        query = "EXISTS (SELECT FROM jsonb_each_text({} || {} || jsonb_build_object('stage', {})) WHERE " + self.test
        return query.format(*(sql for sql, _ in parts)) + ")", [value for _, values in parts for value in values]


def by_name(text: str) -> Q:
    """For lines whose name, synonym or former name has every word of the text."""
    words = has_words(text, "name") | has_words(typed(text), "name")
    named = Germplasm.objects.filter(words).order_by().values_list(Coalesce("merged_into", "pk"))
    return Q(pk__in=named.union(Synonym.objects.filter(words).order_by().values_list("germplasm")))


def by_detail(text: str) -> Q:
    """For lines with the text in an attribute, passport value or stage. `pool=B` asks for just that value."""
    key, _, value = map(str.strip, text.partition("="))
    if key and value:
        return Q(_AnyDetail("lower(key) = lower({}) AND lower(value) = lower({})", key, value))
    return Q(_AnyDetail("strpos(lower(value), lower({})) > 0", text))


def find_by_name(scope: Scope, text: str, limit: int) -> list[Found]:
    lines = scope(Germplasm).filter(merged_into=None).prefetch_related("synonyms", "merged_lines")
    exact = Q(pk__in=Germplasm.objects.called(text, "iexact").values("pk"))
    found = lines.filter(by_name(text)).filter(Q(intermediate=False) | exact)
    if rows := list(best_first(found, text, "name", exact)[:limit]):
        return [Found(Link.to(line), _other_names(line), line.programme_name) for line in rows]
    spellings = [
        *scope(Germplasm).filter(intermediate=False).values_list("name", flat=True).order_by(),
        *scope(Synonym).values_list("name", flat=True).order_by(),
    ]
    [near] = near_matches([text], {name: name for name in spellings}, limit=5)
    rows = [line for name in near for line in best_first(lines.called(name), text)]  # type: ignore[attr-defined]
    return [
        Found(Link.to(line), f"Spelt alike. {_other_names(line)}".strip(), line.programme_name)
        for line in dict.fromkeys(rows)
    ]


def find_by_detail(scope: Scope, text: str, limit: int) -> list[Found]:
    wanted = (text.partition("=")[2].strip() or text).casefold()

    def matching(line: Germplasm) -> str:
        details = {"stage": line.stage, **line.attributes, **line.passport, "pedigree": line.pedigree}
        return some((f"{key}: {value}" for key, value in details.items() if wanted in value.casefold()), 3)

    lines = scope(Germplasm).filter(by_detail(text) | Q(pedigree__icontains=text), merged_into=None)
    return [Found(Link.to(line), matching(line), line.programme_name) for line in best_first(lines, text)[:limit]]


def line_namer(programme: Programme) -> Callable[[str], str]:
    """A function from any name of a line to its own, or to nothing for a name that is unknown."""
    spellings = line_spellings(programme)
    plain = {typed(spelling): name for spelling, name in spellings.items()}
    return lambda name: spellings.get(name) or plain.get(typed(name), "")


def lines_called(programme: Programme, names: Iterable[str]) -> list[Germplasm]:
    """The lines that a user named, in order. A refusal lists every name that is unknown."""
    line_of = line_namer(programme)
    meant = {name: line_of(name) for name in map(tidy, names)}
    if unknown := [name for name, line in meant.items() if not line]:
        spellings = line_spellings(programme)
        hints = (f' (did you mean "{near[0]}"?)' if near else "" for near in near_matches(unknown, spellings))
        listed = some((f'"{name}"{hint}' for name, hint in zip(unknown, hints, strict=True)), 50)
        raise Refusal(f"There is no line {listed}.")
    lines = {line.name: line for line in Germplasm.objects.filter(programme=programme, name__in=meant.values())}
    return [lines[name] for name in dict.fromkeys(meant.values())]


def _other_names(line: Germplasm) -> str:
    names = [*line.synonyms.all(), *line.merged_lines.all()]
    return f"Also called {some(names)}." if names else ""
