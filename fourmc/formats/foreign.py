"""Formats that are given by mistake, known by their first bytes, each with the step that converts it."""

import re

_FORMATS = {
    rb"BAM\x01": "a BAM file of reads. Call its modifications first: `modkit pileup FILE calls.bed`, or `ipdSummary`",
    rb"CRAM[\x01-\x04]": "a CRAM file of reads. Call its modifications first: `modkit pileup FILE calls.bed`",
    rb"@(HD\tVN|SQ\tSN):": "a SAM file of reads. Sort it to BAM, then run `modkit pileup reads.bam calls.bed`",
    rb"BCF[\x02\x04]": "a BCF file. Convert it with `bcftools view FILE -o variants.vcf`",
    rb"PK\x03\x04.{26}(\[Content_Types\]|_rels/|docProps/|word/|xl/)": (
        "a Word or Excel file. Save a document as plain text. A workbook of windows needs a name that ends in .xlsx"
    ),
    rb"PK\x03\x04.{26}mimetype.{0,99}opendocument": "an OpenDocument file. Save it as xlsx, CSV or plain text",
    rb"PK\x03\x04": "a zip archive. Unpack it with `unzip FILE`, and give the file inside",
    rb".{257}ustar[\x00 ]": "a tar archive. Unpack it with `tar xf FILE`, and give the file inside",
    rb"\x43\x27\x41\x1a": "a 2bit genome. Convert it with `twoBitToFa FILE genome.fa`",
    rb"\x26\xfc\x8f\x88": "a bigWig track of levels, not of calls. Give the bedMethyl file that it was made from",
    rb"\xeb\xf2\x89\x87": "a bigBed file. Convert it with `bigBedToBed FILE calls.bed`",
    rb"(TBI|CSI|BAI)\x01": "an index. Give the file that it indexes",
    rb"\x8bPOD": "raw POD5 signal. Basecall it with `dorado basecaller`, then run `modkit pileup`",
    rb"\x89HDF": "an HDF5 file, such as FAST5 or cmp.h5. Call its modifications first, with modkit or `ipdSummary`",
    rb"\xd0\xcf\x11\xe0": "an old Excel or Word file. Save it as xlsx, CSV or plain text",
    rb"\x09\x00\x00\x00\x0eSnapGene": "a SnapGene file. Export it as GenBank or FASTA",
    rb"ABIF": "a Sanger trace. Convert it with `seqret -sformat abi FILE reads.fa`",
    rb"\{\\rtf": "rich text. Save it as plain text",
    rb"ID {3}\S+[^\n]* BP\.": "an EMBL file. Convert it with `seqret -sformat embl FILE genome.fa`",
    rb"H\tVN:Z:|S\t\S+\t[ACGTacgt]{20}": "a GFA assembly graph. Convert it with `gfatools gfa2fa FILE > genome.fa`",
    rb"\s*<(?i:!doctype html|html)": "a web page. Download the file itself, not the page that shows it",
    rb"\xff\xfe|\xfe\xff|.{0,999}\x00": "binary or UTF-16, not plain text. Save it as UTF-8 text",
}


def foreign_format(start: bytes) -> str | None:
    """What a file that starts so is, and what to do about it, if no reader of fourmc takes it."""
    for pattern, advice in _FORMATS.items():
        if re.match(pattern, start, re.DOTALL):
            return advice
    return None
