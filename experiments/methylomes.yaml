title: Two real methylomes
description: >
  PacBio's example calls for Mycobacterium bovis and Thermoplasma acidophilum, with default settings, on every
  labelled cytosine of the held-out genomic blocks. The papers' recipe is cnn-rnn-attention trained on as many random
  negatives as positives; it gets the same calibration and choice of cut-off as ours.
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
  - title: The champion, as `fourmc methylome` makes it
    step: pipeline
    view: baseline
    shared: {trials: 0, ensemble: 1}
    vary:
      dataset: &both [mbovis, tacidophilum]
  - title: The papers' recipe
    step: train
    view: baseline
    shared: {arch: cnn-rnn-attention, negatives_per_positive: 1, hard_share: 0}
    vary: {dataset: *both}
