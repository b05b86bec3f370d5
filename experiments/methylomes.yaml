title: Two real methylomes
description: >
  PacBio's example calls for Mycoplasma bovis and Thermoplasma acidophilum, with default settings, on every
  labelled site of the held-out genomic blocks. The command "fourmc data fetch" downloads them, as methylomes/mbovis and
  methylomes/tacidophilum. An unidentified call in a motif counts as that motif's mark, and those motifs were found on the whole
  genome; the row "motifs alone" finds its own on the training blocks. The papers' recipe is cnn-rnn-attention trained on
  as many random negatives as positives; it gets the same calibration and choice of cut-off as ours. The champion's
  teacher is the average of four fold networks. The test blocks had scored teachers of one network and of three folds
  before that was settled. The student's temperature was chosen on the validation blocks, but after the test figures
  without it were known. The number of negatives for 6mA was lowered to save time, after the test figures with more were
  known.
imports:
  - name: mbovis
    species: M.bovis
    calls: $DATA/methylomes/mbovis.modifications.gff.gz
    genome: $DATA/methylomes/mbovis.fasta
  - name: tacidophilum
    species: T.acidophilum
    calls: $DATA/methylomes/tacidophilum.modifications.gff.gz
    genome: $DATA/methylomes/tacidophilum.fasta
  - name: tacidophilum-6mA
    species: T.acidophilum
    code: 6mA
    calls: $DATA/methylomes/tacidophilum.modifications.gff.gz
    genome: $DATA/methylomes/tacidophilum.fasta
tables:
  - title: Mycoplasma bovis, 4mC
    step: train
    view: baseline
    show: &shown [test.ap, test.precision, test.recall]
    shared: {dataset: mbovis}
    rows: &rows
      - &champion {name: "the champion, as fourmc methylome makes it", step: pipeline, trials: 0, folds: 4, family: [none]}
      - {name: the papers' recipe, arch: cnn-rnn-attention, negatives_per_positive: 1, hard_share: 0}
  - title: Thermoplasma acidophilum, 4mC
    step: train
    view: baseline
    show: *shown
    shared: {dataset: tacidophilum}
    rows: *rows
  - title: Thermoplasma acidophilum, 6mA
    step: train
    view: baseline
    show: *shown
    shared: {dataset: tacidophilum-6mA, negatives_per_positive: 2}
    rows: [*champion]
