"""The called sites of uploaded sequences."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fourmc.errors import UserError, unknown
from fourmc.formats.genome import stream_genome
from fourmc.formats.tracks import Sites, track_text
from fourmc.models.predictor import Predictor
from fourmc.parallel import open_threads
from fourmc.scan.scanner import Scan
from fourmc.sequence import decode
from fourmc.web.queries import Page, PageQuery

_BINS = 400
_DRAWN_CONTIGS = 200
_DOWNLOAD_BATCH = 1 << 15
_BYTES_PER_SITE = 66


@dataclass(frozen=True)
class CalledSites:
    scan: Scan
    sites: Sites

    @classmethod
    def read(cls, path: Path, predictor: Predictor, stringency: str | None, circular: bool) -> CalledSites:
        scan = Scan(predictor, predictor.stringency(stringency).score, circular)
        with open_threads() as workers:
            sites = Sites.join(list(scan.sites(stream_genome(path), workers)))
        if not scan.bases:
            raise UserError(f"{path} has a header and no sequence. Put the bases on the lines below the header.")
        if not scan.scored:
            raise scan.nothing_to_score(path)
        return cls(scan, sites)

    @property
    def size(self) -> int:
        return _BYTES_PER_SITE * self.scan.called

    @property
    def endings(self) -> dict[str, str]:
        return {kind: f"_circular.{kind}" if self.scan.circular else f".{kind}" for kind in ("bed", "tsv")}

    def summary(self) -> dict[str, Any]:
        return {"kind": "sites", **self.scan.summary(), "circular": self.scan.circular, "tracks": self._tracks}

    def page(self, query: PageQuery) -> Page:
        span = slice(0, self.scan.called) if query.contig is None else self._span(query.contig)
        rows = np.arange(span.start, span.stop)
        if query.sort != "position":
            keys = self.sites.scores if query.sort == "score" else self.sites.minus
            rows = rows[np.argsort(keys[span], kind="stable")]
        if query.descending:
            rows = rows[::-1]
        start = query.start if query.position is None else self._first_from(query.position, query)
        chosen = self.sites[rows[start : start + query.size]]
        records = [
            {"contig": contig, "position": at + 1, "strand": "+-"[minus], "score": score, "sequence": window}
            for (contig, at, minus, score), window in zip(chosen.rows(), decode(chosen.windows), strict=True)
        ]
        return Page(records, start, len(rows))

    def text(self, kind: Literal["bed", "tsv"]) -> Iterator[bytes]:
        parts = np.array_split(np.arange(self.scan.called), 1 + self.scan.called // _DOWNLOAD_BATCH)
        return track_text((self.sites[rows] for rows in parts), kind)

    def _first_from(self, position: int, query: PageQuery) -> int:
        if query.contig is None or query.sort != "position" or query.descending:
            raise UserError("A position needs a contig, and the sites in rising order of position.")
        positions = self.sites.positions[self._span(query.contig)]
        if position > (length := self.scan.lengths[query.contig]):
            raise UserError(f"Position {position:,} is past the end of {query.contig}, which has {length:,} bases.")
        return min(int(np.searchsorted(positions, position - 1)), max(0, len(positions) - 1))

    def _span(self, contig: str) -> slice:
        if contig not in self.scan.lengths:
            raise unknown("sequence", contig[:100], self.scan.lengths)
        return self._spans.get(contig, slice(0, 0))

    @cached_property
    def _spans(self) -> dict[str, slice]:
        """The rows of each contig that has any."""
        spans, start = {}, 0
        for contig, count in Counter(self.sites.contigs).items():
            spans[contig] = slice(start, start + count)
            start += count
        return spans

    @cached_property
    def _tracks(self) -> list[dict[str, Any]]:
        """For the longest contigs, the calls on each strand in equal bins."""
        lengths = self.scan.lengths
        return [
            self._track(contig) for contig in sorted(lengths, key=lengths.__getitem__, reverse=True)[:_DRAWN_CONTIGS]
        ]

    def _track(self, contig: str) -> dict[str, Any]:
        rows, length = self._span(contig), self.scan.lengths[contig]
        bin_count = max(1, min(_BINS, length))
        bins = self.sites.positions[rows] * bin_count // max(1, length)
        minus = self.sites.minus[rows]
        on_plus = np.bincount(bins[~minus], minlength=bin_count).tolist()
        on_minus = np.bincount(bins[minus], minlength=bin_count).tolist()
        return {"contig": contig, "length": length, "plus": on_plus, "minus": on_minus}
