"""What people paste and upload."""

import os
import zipfile
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from fourmc import workflows
from tests.payloads import WINDOWS
from tests.toys import random_sequence
from tests.web.steps import download, rows_of, submit, table_of

MIXED = [WINDOWS[0], WINDOWS[1][:40], WINDOWS[2][:20] + "G" + WINDOWS[2][21:], WINDOWS[3].lower()]


def zipped(name, members):
    with zipfile.ZipFile(name, "w") as archive:
        for member, text in members.items():
            archive.writestr(member, text)
    return Path(name)


def test_windows_get_a_row_each_as_predict_gives(page):
    Path("bare.txt").write_text("\n".join(MIXED))
    Path("named.fa").write_text("".join(f">same\n{window}\n" for window in MIXED))
    book = openpyxl.Workbook()
    for row in [("id", "sequence"), *(("a very long name for one site " * 2 + ".", each) for each in MIXED)]:
        book.active.append(row)
    book.save("sheet.xlsx")
    page.get_by_label("circular").check()
    for path in map(Path, ("bare.txt", "named.fa", "sheet.xlsx")):
        submit(page, path if path.suffix == ".xlsx" else path.read_text())
        workflows.predict(path, "E.coli", "scores.tsv")
        assert download(page, "tsv").path().read_bytes() == Path("scores.tsv").read_bytes()
        shown, expected = rows_of(page), table_of("scores.tsv")
        assert [row[0] for row in shown] == [row[0] for row in expected]
        assert [row[1] for row in shown[1:3]] == ["length is 40, not 41", "centre base is G, not C"]
        for row in (0, 3):
            assert abs(float(shown[row][1]) - float(expected[row][2])) < 1e-4
    expect(page.locator("#bed")).to_be_hidden()
    score = page.locator("#sites td").nth(1).bounding_box()
    assert score["x"] + score["width"] < 340


def test_a_wrong_input_gets_the_right_advice(page):
    dna = random_sequence(200)
    wrapped = "\n".join(dna[start : start + 60] for start in range(0, 200, 60))
    word = {"[Content_Types].xml": "<Types/>", "word/document.xml": dna}
    for given, advice in (
        (">a\nMKIV\n>b\n" + "MKVLIAEFPQLLEIKQPFELLIAEFPQ" * 50, "The input holds protein"),
        (zipped("my genome.zip", {"genome.fa": f">a\n{dna}"}), "Unpack it with `unzip 'my genome.zip'`"),
        (zipped("notes.docx", word), "notes.docx is a Word file"),
        (wrapped, "put a line such as '>name' above it"),
        (wrapped.replace("T", "U"), "it is RNA"),
        (f">a\n{dna.replace('T', 'U')}", "it is RNA"),
        (WINDOWS[0].replace("T", "U"), "This is RNA"),
        (">a", "a header and no sequence"),
        (">a\nACGT", "nothing to score"),
    ):
        submit(page, given)
        expect(page.locator("#error")).to_contain_text(advice)
        expect(page.locator("#results")).to_be_hidden()
    submit(page, dna)
    expect(page.locator("#summary")).to_contain_text("in 1 sequence.")


def test_neither_the_example_nor_a_file_overwrites_pasted_text(page):
    page.locator("#text").fill(WINDOWS[0])
    page.get_by_role("button", name="Try an example").click()
    expect(page.locator("#provenance")).to_contain_text("simulated-example.fa")
    Path("other.txt").write_text(WINDOWS[1])
    submit(page, Path("other.txt"))
    assert rows_of(page)[0][-1] == WINDOWS[1]
    expect(page.locator("#outdated")).to_be_empty()
    page.get_by_role("button", name="Remove the file").click()
    expect(page.locator("#outdated")).to_contain_text("the earlier input")
    page.reload()
    submit(page)
    assert rows_of(page)[0][-1] == WINDOWS[0]


def test_a_repaired_file_is_asked_for_again(page):
    path = Path("genome.fa")
    path.write_text(">a\nACGT!")
    submit(page, path)
    expect(page.locator("#error")).to_contain_text("genome.fa, line 2: '!'")
    path.write_text(f">a\n{random_sequence(200)}")
    os.utime(path, (0, path.stat().st_mtime + 10))
    submit(page)
    expect(page.locator("#error")).to_contain_text("genome.fa has changed")
    submit(page, path)
    expect(page.locator("#results")).to_be_visible()
