import gzip
import io
import textwrap
import zipfile
from pathlib import Path

import pytest

from fourmc.errors import UserError
from fourmc.formats.calls import read_calls
from fourmc.formats.genome import read_genome, stream_genome
from fourmc.formats.records import read_batches
from fourmc.parallel import INLINE
from fourmc.scan.scanner import Scan
from fourmc.web.models import Model
from fourmc.web.queries import ScanQuery
from fourmc.web.results import score_upload
from tests.toys import motif_predictor, random_sequence, write_fasta

RING, LINE = "AG" + random_sequence(500) + "CT", "AG" + random_sequence(300, seed=1) + "CT"


def genbank(name, sequence, topology="linear", version=""):
    lines = [f"LOCUS       {name} {len(sequence)} bp    DNA     {topology} BCT 01-JAN-2020", "DEFINITION  Café."]
    lines += [f"VERSION     {version}"] if version else []
    lines += ["FEATURES             Location/Qualifiers", f"     source          1..{len(sequence)}", "ORIGIN"]
    for start in range(0, len(sequence), 60):
        lines.append(f"{start + 1:9} " + " ".join(textwrap.wrap(sequence[start : start + 60].lower(), 10)))
    return "\n".join([*lines, "//", ""])


TWO = genbank("NC_1", RING, "circular", "NC_1.3  GI:7") + genbank("insert", LINE, version=".")


def saved(content):
    Path("input").write_bytes(content.encode() if isinstance(content, str) else content)
    return Path("input")


def sites(path, **options):
    batches = Scan(motif_predictor(), 0, **options).sites(stream_genome(path), INLINE)
    return [row for batch in batches for row in batch.rows()]


@pytest.mark.parametrize(
    "content",
    [TWO, "\ufeff\n" + TWO.replace("\n", " \r\n"), TWO.encode("latin-1").rstrip(), gzip.compress(TWO.encode())],
    ids=["clean", "windows", "latin-1", "gzip"],
)
def test_genbank_gives_the_sites_of_fasta(content):
    assert sites(saved(content)) == sites(write_fasta("genome.fa", {"NC_1.3": RING, "insert": LINE}))


def test_on_request_only_the_circular_records_are_joined():
    ring = sites(write_fasta("ring.fa", {"NC_1.3": RING}), circular=True)
    assert sites(saved(TWO), circular=True) == ring + sites(write_fasta("line.fa", {"insert": LINE}))
    with pytest.raises(UserError, match="No GenBank record is marked circular"):
        sites(saved(genbank("insert", LINE)), circular=True)


def test_the_page_takes_genbank_too():
    model = Model("simulated", "v1", "a toy", motif_predictor())
    uploaded = score_upload(model, TWO.encode(), ScanQuery(circular=True))
    assert list(uploaded.sites.rows()) == [row for row in sites(saved(TWO), circular=True) if row[3] >= 0.9] != []


def test_the_real_genbank_file_is_named_as_its_fasta_is(mirror):
    genome = read_genome(mirror / "genomes/ecoli_K12_MG1655.gbff.gz")
    assert {name: len(codes) for name, codes in genome.items()} == {"NC_000913.3": 4_641_652}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TWO[: TWO.index("insert") + 20], "truncated"),
        (TWO.replace("504 bp", "900 bp"), "line 1: the record has 504 bases"),
        (TWO.replace("insert 304 bp", "insert"), "LOCUS line"),
        (TWO[: TWO.index("ORIGIN")] + "//\n", "no sequence"),
        (TWO + TWO, "used twice"),
        (">rna\n" + RING.replace("T", "U"), "line 2: .*RNA"),
        ("ID   X1; SV 1; linear; DNA; STD; PRO; 4 BP.\n", "EMBL.*seqret"),
    ],
    ids=range(7),
)
def test_a_genome_that_cannot_be_scanned_is_named(content, cause):
    with pytest.raises(UserError, match=cause):
        read_genome(saved(content))


def zipped(first_member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(first_member, ">a\nACGT\n")
    return content.getvalue()


@pytest.mark.parametrize("reader", [stream_genome, read_calls, read_batches])
@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (gzip.compress(b"BAM\1\0\0\0\0"), "BAM.*modkit pileup input"),
        (gzip.compress(b"BCF\2\2\0\0\0\0"), "BCF.*bcftools view input"),
        (zipped("genome.fa"), "zip.*unzip input"),
        (zipped("[Content_Types].xml"), "Word or Excel.*plain text"),
        (b"\x43\x27\x41\x1a\0\0\0\0", "2bit.*twoBitToFa"),
    ],
    ids=["bam", "bcf", "zip", "docx", "2bit"],
)
def test_every_reader_names_a_binary_format_and_its_conversion(reader, content, advice):
    with pytest.raises(UserError, match=advice):
        list(reader(saved(content)))
