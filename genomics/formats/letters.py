"""Turning calls in letters into two alleles for each marker, and copies of the second."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from core.tables.source import Source
from core.text import counted, some
from genomics.formats.alphabet import AB, CONFLICT, DELETION, Alphabet, complement
from genomics.formats.batch import MISSING, Batch, Hints, Loss, MarkerInfo, Markers, SampleInfo
from genomics.formats.grid import Codes
from genomics.formats.spool import Spool

Meanings = dict[int, tuple[str, ...]]
"""The alleles of each code that is a call at some marker."""


def choose_alleles(seen: Mapping[str, int], declared: Sequence[str], known: Sequence[str]) -> tuple[str, str]:
    """REF and ALT, given how often the calls have each allele, what the file lists, and what the panel has.

    A listed allele that no call has gives way to one that is called. Ties go by the alphabet, and not by sample order.
    """
    if len(seen) > 2 and len(known) == 2:
        pairs = [pair for pair in (known, [complement(allele) for allele in known]) if seen.keys() >= set(pair)]
        if pairs:
            ref, alt = max(pairs, key=lambda pair: seen[pair[0]] + seen[pair[1]])
            return ref, alt
    if not declared and AB[1] in seen and seen.keys() <= set(AB):
        return AB
    kept = sorted(seen, key=lambda allele: (allele not in declared, -seen[allele], allele not in known, allele))[:2]
    if set(kept) <= set(declared):
        kept += [allele for allele in declared if allele not in kept][: 2 - len(kept)]
        kept.sort(key=declared.index)
    ref, alt, *_ = *kept, "", ""
    return ref, alt


class LetterCalls:
    """Collects a batch a marker at a time."""

    def __init__(self, source: Source, samples: list[SampleInfo], alphabet: Alphabet, hints: Hints) -> None:
        self._source, self._alphabet, self._known = source, alphabet, hints.known_alleles
        self._spool = Spool(len(samples))
        self._batch = Batch(samples, Markers(), self._spool)
        self._called = 0
        self._unlisted: list[str] = []
        self._dashes: list[str] = []

    def add(self, marker: MarkerInfo, codes: Codes, listed: Sequence[str] = ()) -> None:
        """`listed` holds the alleles that the file declares, where they are not the marker's REF and ALT."""
        declared = list(dict.fromkeys(filter(None, listed or (marker.ref, marker.alt))))
        known = [allele for allele in self._known.get(marker.name, ()) if allele]
        count_of = _counts(codes)
        meanings = self._meanings(marker.name, list(count_of), [*declared, *known])
        seen: dict[str, int] = {}
        for code, alleles in meanings.items():
            for allele in alleles if len(alleles) == 2 else ():
                seen[allele] = seen.get(allele, 0) + count_of[code]
        ref, alt = choose_alleles(seen, declared, known)
        if declared and not {ref, alt} <= {*declared, ""}:
            self._unlisted.append(marker.name)
        self._store(marker._replace(ref=ref, alt=alt), codes, count_of, meanings, (ref, alt))

    def add_fixed(self, marker: MarkerInfo, codes: Codes, kept: tuple[str, str]) -> None:
        """For calls that do not spell alleles out: `kept` is what they call the marker's REF and ALT."""
        count_of, calls = _counts(codes), self._alphabet.calls
        self._store(marker, codes, count_of, {c: calls[c].alleles for c in count_of if calls[c].alleles}, kept)

    def _store(
        self, marker: MarkerInfo, codes: Codes, count_of: dict[int, int], meanings: Meanings, kept: tuple[str, str]
    ) -> None:
        copies = np.full(max(count_of) + 1, MISSING, dtype=np.int8)
        for code, alleles in meanings.items():
            self._called += count_of[code]
            if len(alleles) > 2:
                self._batch.losses[Loss.POLYPLOID][marker.name] += count_of[code]
            elif alleles[0] in kept and alleles[1] in kept:
                copies[code] = alleles.count(kept[1])
            else:
                self._batch.losses[Loss.THIRD_ALLELE][marker.name] += count_of[code]
        if CONFLICT in count_of:
            self._batch.losses[Loss.CONFLICT][marker.name] += count_of[CONFLICT]
        self._spool.add(copies.take(codes))
        self._batch.markers.append(marker)

    def _meanings(self, name: str, codes: list[int], named: list[str]) -> Meanings:
        calls = [self._alphabet.calls[code] for code in codes]
        certain = {*named, *(allele for call in calls if not call.instead for allele in call.alleles)}
        certain.update(DELETION for call in calls if DELETION in call.alleles)
        meanings = {}
        for code, (alleles, instead) in zip(codes, calls, strict=True):
            if not certain.isdisjoint(instead):
                meanings[code] = instead
            elif alleles:
                meanings[code] = alleles
        # A deletion among inbreds would look just so: one allele, and dashes.
        if len(meanings) == 1 and len(named) < 2 and any(DELETION in call.instead for call in calls):
            self._dashes += [name] if DELETION not in certain else []
        return meanings

    def finish(self, what: str) -> Batch:
        """`what` names the format for the user."""
        batch = self._batch
        if 2 * (polyploid := batch.losses.get(Loss.POLYPLOID, Counter()).total()) > self._called:
            cause = f"{polyploid:,} of its {counted(self._called, 'call')} have more than two alleles"
            raise self._source.refuse(f"this file is polyploid, and Winnow stores diploid calls only: {cause}")
        batch.notes.append(f"Read as {what}.")
        if {*batch.markers.ref, *batch.markers.alt} - {""} == set(AB):
            _name_alleles_ab(batch.markers)
        if self._unlisted:
            batch.warnings.append(
                f"At {counted(len(self._unlisted), 'marker')} the calls have an allele that is not listed for it, "
                f"and were believed: {some(self._unlisted)}."
            )
        if self._dashes:
            batch.notes.append(
                f"Two dashes were read as a missing call, and not as a deletion, at {some(self._dashes)}."
            )
        return batch


def _counts(codes: Codes) -> dict[int, int]:
    counts = np.bincount(codes)
    present = counts.nonzero()[0]
    return dict(zip(present.tolist(), counts[present].tolist(), strict=True))


def _name_alleles_ab(markers: Markers) -> None:
    """In a file coded A/B, a marker that shows only A has the allele B too, and its A is not the base."""
    for place, ref in enumerate(markers.ref):
        if ref != AB[1]:
            markers.ref[place], markers.alt[place] = AB
