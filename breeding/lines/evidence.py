"""What speaks for or against two lines being one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from breeding.lines.duplicates import alike_names
from breeding.lines.facts import Detail, Parents
from breeding.models import Germplasm, Parentage, Plot
from breeding.models.germplasm import line_spellings
from breeding.models.pedigrees import parents_in
from core.contributions import Evidence, Pair, line_references, witnesses
from core.models import Programme
from core.sections import Link, Section
from core.text import counted, some


def likely_duplicates(programme: Programme) -> list[tuple[Pair, str]]:
    """Pairs of lines with alike names, and how the names differ."""
    ids = dict(Germplasm.objects.listed().filter(programme=programme).order_by().values_list("name", "pk"))
    spellings = {spelling: name for spelling, name in line_spellings(programme).items() if name in ids}
    return [((ids[one], ids[other]), how) for one, other, how in alike_names(spellings)]


@dataclass(frozen=True)
class Comparison:
    fuller: Germplasm
    """The line with more plots, samples and the like, and so the one to keep unless the user knows better."""
    other: Germplasm
    holds: tuple[str, str]
    supporting: list[str]
    against: list[str]


def compared(pairs: Sequence[Pair]) -> list[Comparison]:
    lines = Germplasm.objects.in_bulk({pk for pair in pairs for pk in pair})
    held, heard = _holdings(list(lines)), [witness(pairs) for witness in witnesses()]
    comparisons = []
    for pair in pairs:
        first, second = sorted(pair, key=lambda pk: (-held[pk].total(), pk))
        holds = [", ".join(counted(number, noun) for noun, number in held[pk].most_common()) for pk in (first, second)]
        said = [[e.text for found in heard for e in found.get(pair, ()) if e.against == side] for side in (False, True)]
        comparisons.append(Comparison(lines[first], lines[second], (holds[0], holds[1]), *said))
    return comparisons


def side_by_side(duplicate: Germplasm, kept: Germplasm) -> Section:
    [both], lines = compared([(duplicate.pk, kept.pk)]), (duplicate, kept)
    holds = dict(zip((both.fuller, both.other), both.holds, strict=True))
    parents = parents_in(Parentage.objects.filter(germplasm__in=lines))
    details = dict.fromkeys(detail for line in lines for detail in Detail.all_of(line))
    rows = [
        ("Line", *map(Link.to, lines)),
        ("Has", *(holds[line] or None for line in lines)),
        ("Parents", *(str(Parents(*parents[line.name])) if line.name in parents else None for line in lines)),
        *((str(detail), *(detail.of(line) or None for line in lines)) for detail in details),
    ]
    return Section("", " ".join(both.supporting), columns=("", "Duplicate", "Kept"), rows=rows, warnings=both.against)


def _holdings(line_ids: Sequence[int]) -> dict[int, Counter[str]]:
    counts: dict[int, Counter[str]] = {pk: Counter() for pk in line_ids}
    for reference in line_references():
        if reference.follows_merge:
            for pk, number in reference.rows(line_ids).order_by().values_list(reference.field).annotate(Count("pk")):
                counts[pk][reference.noun] += number
    return counts


def compare_records(pairs: Sequence[Pair]) -> dict[Pair, list[Evidence]]:
    """Parents, trials and attributes."""
    lines = Germplasm.objects.in_bulk({pk for pair in pairs for pk in pair})
    parents = parents_in(Parentage.objects.filter(germplasm__in=lines))
    trials = defaultdict(set)
    for pk, trial in Plot.objects.filter(germplasm__in=lines).order_by().values_list("germplasm", "trial").distinct():
        trials[pk].add(trial)

    found = defaultdict(list)
    for pair in pairs:
        one, other = (lines[pk] for pk in pair)
        first, second = (Parents(*parents.get(line.name, ("", ""))) for line in (one, other))
        if one.name in second or other.name in first:
            found[pair].append(Evidence("One is a parent of the other.", against=True))
        elif first.differences(second):
            found[pair].append(Evidence(f"Their parents differ: {first} and {second}.", against=True))
        elif first == second and any(first):
            found[pair].append(Evidence("They have the same parents."))
        if shared := trials[one.pk] & trials[other.pk]:
            found[pair].append(Evidence(f"Both are entries in {counted(len(shared), 'trial')}.", against=True))
        if differing := [detail for detail in Detail.all_of(one) if detail.of(other) not in ("", detail.of(one))]:
            found[pair].append(Evidence(f"They differ in {some(differing, 3)}.", against=True))
    return found
