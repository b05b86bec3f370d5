"""Methylomes whose motifs are known: public ones, and simulated ones with noise, shadows and weak contexts."""

from pathlib import Path

import numpy as np

from fourmc.data.patterns import Pattern, other_strand
from fourmc.data.reference import Reference
from tests.toys import write_fasta

MARKS = {"A": "6mA", "C": "4mC"}
TYPES = {"A": "m6A", "C": "m4C"}

_LISTERIA = {("GCANNNNNNNTGC", 3, "6mA"): (906, 906)}
# Each motif's sites that have a row of any type with a QV of 30 or more, and all its sites, counted apart from fourmc.
KNOWN = {
    "tacidophilum": {
        ("GATC", 2, "6mA"): (26_001, 26_020),
        ("CATG", 2, "6mA"): (16_143, 16_180),
        ("GANTC", 2, "6mA"): (9472, 9482),
        ("GTNAC", 4, "6mA"): (4826, 4826),
        ("CGCG", 1, "4mC"): (4002, 4366),
    },
    "mbovis": {
        ("GANTC", 2, "6mA"): (4584, 4594),
        ("GATC", 2, "6mA"): (3724, 3740),
        ("GCATC", 3, "6mA"): (1271, 1275),
        ("GATGC", 2, "6mA"): (1275, 1275),
        ("ACTNNNNNNTC", 1, "6mA"): (1821, 1824),
        ("GANNNNNNAGT", 2, "6mA"): (1812, 1824),
        ("CTAG", 1, "4mC"): (4136, 5278),
    },
    "bsubtilis": {("CNCANNNNNNNRTGT", 4, "6mA"): (530, 535), ("ACAYNNNNNNNTGNG", 3, "6mA"): (530, 535)},
    "lmonocytogenes": _LISTERIA,
    "lmonocytogenes-deep": _LISTERIA,
    "gmetallireducens": {
        ("GGATC", 3, "6mA"): (10_988, 11_347),
        ("GATCC", 2, "6mA"): (10_979, 11_347),
        ("TCCAGG", 4, "6mA"): (5630, 5821),
    },
    "geobacillus-plasmids": dict.fromkeys(
        [("GATC", 2, "6mA"), ("ACCCA", 5, "6mA"), ("CCAAAT", 5, "6mA"), ("GRNGAAGY", 6, "6mA")]
    ),
}


def known_files(data_folder, name):
    """The calls and the genome."""
    folder = data_folder / "methylomes"
    if name == "geobacillus-plasmids":
        return folder / f"{name}.pileup.bed.gz", folder / f"{name}.assembly.fasta"
    return folder / f"{name}.modifications.gff.gz", folder / f"{name.removesuffix('-deep')}.fasta"


def word(random, length, degenerate=0.0):
    return "".join(random.choice(list("RYWSKMN" if random.random() < degenerate else "ACGT")) for _ in range(length))


def random_enzyme(random):
    """Its motif with the methylated position, and that of the other strand if it differs and is methylated."""
    while True:
        kind, base = (
            random.choice(["palindrome", "one strand", "both strands", "bipartite"]),
            random.choice(list("AAC")),
        )
        if kind == "palindrome":
            half = word(random, random.integers(2, 4), 0.12)
            text = half + random.choice(["", "", "N", "W", "S"]) + other_strand(half)
        elif kind == "bipartite":
            text = word(random, 3, 0.1) + "N" * random.integers(5, 9) + word(random, random.integers(3, 5), 0.1)
        else:
            text = word(random, random.integers(5, 8), 0.12)
        strands = [text] if kind in ("palindrome", "one strand") else [text, other_strand(text)]
        places = [[at + 1 for at, letter in enumerate(each) if letter == base] for each in strands]
        is_specific = sum(letter in "ACGT" for letter in text) >= 4 and text == text.strip("N")
        if is_specific and all(places) and len(set(strands)) == len(strands):
            return [(each, int(random.choice(at))) for each, at in zip(strands, places, strict=True)]


def write_genome(random, length):
    """With a biased composition, and ten copies of a repeat."""
    gc = random.uniform(0.33, 0.66)
    codes = random.choice(4, length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2).astype(np.uint8)
    for start in random.integers(2000, length - 2000, 10):
        codes[start : start + 1500] = codes[:1500]
    return write_fasta("genome.fa", {"chr": np.frombuffer(b"ACGT", np.uint8)[codes].tobytes().decode()})


def random_motifs(random, reference, count):
    """Each has 40 sites or more, and shares under a third of them with any other."""
    motifs = {}
    while len(motifs) < count:
        new = {motif: reference.find(Pattern.parse(*motif)) for motif in random_enzyme(random)}
        shared = (
            len(np.intersect1d(ours, theirs, True)) / min(len(ours), len(theirs))
            for ours in new.values()
            for theirs in motifs.values()
        )
        if len(motifs) + len(new) <= count and min(map(len, new.values())) >= 40 and max(shared, default=0) < 1 / 3:
            motifs |= new
    return motifs


def simulate(seed, length, count):
    """Write calls and a genome. Returns their paths, and each motif as (text, position, mark)."""
    random = np.random.default_rng(seed)
    genome = write_genome(random, length)
    reference = Reference.read(genome)
    motifs = random_motifs(random, reference, count)
    scores, identified = np.zeros((2, len(reference.codes)), int), np.zeros(len(reference.codes), bool)

    def call(sites, share, mean):
        sites = sites[random.random(len(sites)) < share]
        places = reference.is_minus(sites).astype(int), sites
        scores[places] = np.maximum(scores[places], np.maximum(30, random.normal(mean, mean / 5, len(sites))))
        return sites

    noise = random.random(scores.shape) < random.uniform(0.001, 0.01)
    scores[noise] = 22 + random.exponential(10, noise.sum())
    for _ in range(random.integers(6)):
        context = word(random, random.integers(4, 7), 0.2).strip("N") + random.choice(list("AC")) + word(random, 1)
        call(reference.find(Pattern.parse(context, len(context) - 1)), random.uniform(0.05, 0.3), 40)
    identifies = random.random() < 0.5
    for (text, position), sites in motifs.items():
        is_adenine = text[position - 1] == "A"
        called = call(sites, random.uniform(0.7, 1), 200 if is_adenine else 100)
        identified[called] = identifies & (random.random(len(called)) < (0.95 if is_adenine else 0.5))
        if is_adenine:
            shadows = reference.along(called, random.choice([-6, -5, -4, 1]))
            call(shadows[reference.is_minus(shadows) == reference.is_minus(called)], random.uniform(0, 0.8), 45)

    minus, sites = np.nonzero(scores * (reference.codes < 4))
    with Path("calls.gff").open("w") as calls:
        for site, is_minus in sorted(zip(sites.tolist(), minus.tolist(), strict=True)):
            base = ("ACGT", "TGCA")[is_minus][reference.codes[site]]
            kind = TYPES.get(base, "modified_base") if identified[site] else "modified_base"
            at, score = site - reference.starts["chr"] + 1, scores[is_minus, site]
            calls.write(f"chr\tsimulated\t{kind}\t{at}\t{at}\t{score}\t{'+-'[is_minus]}\t.\tcoverage=80\n")
    return Path("calls.gff"), genome, {(text, position, MARKS[text[position - 1]]) for text, position in motifs}
