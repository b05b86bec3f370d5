title: Two real methylomes
description: >
  PacBio's example calls for Mycoplasma bovis and Thermoplasma acidophilum, with default settings, on every
  labelled cytosine of the held-out genomic blocks. The papers' recipe is cnn-rnn-attention trained on as many random
  negatives as positives; it gets the same calibration and choice of cut-off as ours. The champion's teacher is the average
  of four fold networks. The test blocks had scored teachers of one network and of three folds before that was settled.
  The student's temperature was chosen on the validation blocks, but after the test figures without it were known.
imports:
  - name: mbovis
    species: M.bovis
    calls: $DATA/methylomes/mbovis.modifications.gff.gz
    genome: $DATA/methylomes/mbovis.fasta
  - name: tacidophilum
    species: T.acidophilum
    calls: $DATA/methylomes/tacidophilum.modifications.gff.gz
    genome: $DATA/methylomes/tacidophilum.fasta
tables:
  - title: Mycoplasma bovis
    step: train
    view: baseline
    show: &shown [test.ap, test.precision, test.recall]
    shared: {dataset: mbovis}
    rows: &rows
      - {name: "the champion, as fourmc methylome makes it", step: pipeline, trials: 0, folds: 4, family: [none]}
      - {name: the papers' recipe, arch: cnn-rnn-attention, negatives_per_positive: 1, hard_share: 0}
  - title: Thermoplasma acidophilum
    step: train
    view: baseline
    show: *shown
    shared: {dataset: tacidophilum}
    rows: *rows
