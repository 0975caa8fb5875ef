"""Genotype formats that Winnow does not read. Several look like dosage tables, so they are refused by name."""

import re
from itertools import islice
from pathlib import Path

from core.tables.source import Source

_LINES_SEARCHED = 20
_START_OF_LINE = 400

_PLINK = "this is a PLINK file, which Winnow does not read; convert it with `plink2 --export vcf`"
_PLINK_SUFFIXES = {".bed", ".bim", ".fam", ".ped", ".tped", ".pgen", ".pvar", ".psam"}
_MAGIC_BYTES = {
    b"BCF\x02": "this is a BCF file, which Winnow does not read; convert it with `bcftools view`",
    b"\x6c\x1b": _PLINK,
}
_OPENING_CELLS = {
    r"rs#? alleles chrom pos strand ": "this is a HapMap file, which Winnow does not read; save it as VCF in TASSEL",
    r"#?fid iid |chr snp \(c\)m pos counted ": _PLINK,
    r"\* \* \* |alleleid cloneid ": (
        "this is a DArT report, which Winnow does not read: its numbers are not copies of the ALT allele; "
        "convert it to VCF"
    ),
    r"\[header\] |kbiosciences ": "this is an Illumina or KASP report, which Winnow does not read; convert it to VCF",
}


def refuse_foreign_binary(source: Source) -> None:
    """This must come before the test for a VCF, whose header a BCF file holds as text."""
    with source.open() as stream:
        start = stream.read(4)
    for magic, cause in _MAGIC_BYTES.items():
        if start.startswith(magic):
            raise source.refuse(cause)


def refuse_foreign_text(source: Source) -> None:
    if Path(source.name.lower().removesuffix(".gz")).suffix in _PLINK_SUFFIXES:
        raise source.refuse(_PLINK)
    for number, line in enumerate(islice(source.lines(), _LINES_SEARCHED), start=1):
        cells = re.sub(r'[\s,;"]+', " ", line[:_START_OF_LINE].lower()).lstrip()
        # DArT's rows of stars run on into plate names; a row of nothing but stars is an ornament.
        if not cells.strip("* "):
            continue
        for opening, cause in _OPENING_CELLS.items():
            if re.match(opening, cells):
                raise source.refuse(cause, number)
