"""Genotype formats that Winnow does not read. Several look like tables of calls, so they are refused by name."""

import re
from itertools import islice
from pathlib import Path

from core.tables.source import Source

_LINES_SEARCHED = 20
_START_OF_LINE = 400

_PLINK = "of PLINK's formats Winnow reads only .bed with its .bim and .fam; convert this with `plink2 --export vcf`"
_PLINK_SUFFIXES = {".ped", ".tped", ".pgen", ".pvar", ".psam"}
_PLINK_HEADER = re.compile(r"#?fid iid |chr snp \(c\)m pos counted ")
_MAGIC_BYTES = {
    b"\x6c\x1b": _PLINK,
    b"IDAT\x03": "this holds an array's raw intensities; ask the lab for a final report of the calls",
    b"BPM\x01": "this is an Illumina manifest in binary; ask the lab for the CSV version",
}


def refuse_foreign(source: Source) -> None:
    with source.open() as stream:
        start = stream.read(8)
    for magic, cause in _MAGIC_BYTES.items():
        if start.startswith(magic):
            raise source.refuse(cause)
    if Path(source.name.lower().removesuffix(".gz")).suffix in _PLINK_SUFFIXES:
        raise source.refuse(_PLINK)
    for number, line in enumerate(islice(source.parts()[0].lines(), _LINES_SEARCHED), start=1):
        if _PLINK_HEADER.match(re.sub(r'[\s,;"]+', " ", line[:_START_OF_LINE].lower()).lstrip()):
            raise source.refuse(_PLINK, number)
