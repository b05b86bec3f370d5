# Run from the root of a checkout, this rewrites the species' folders in fourmc/shipped.
title: The shipped models
description: >
  Each is a lookup network distilled from the base model, and none has seen a window that overlaps a validation or test
  part of any benchmark.
tables:
  - title: Students and their teachers
    note: >
      Each is judged on its species' main benchmark. Where the catalogue has the species' genome, the teacher also
      scores sites against real genomic negatives, which suits it to a genome and costs some accuracy on the balanced
      test part. That weight, and any further training on the species, were chosen on validation windows. The
      published AUCs are from a rerun of iDNA-ABF.
    step: ship
    view: shipped
    show: [test.auc, test.acc, test.mcc, validation.auc, teacher_validation.auc]
    shared:
      bundles: fourmc/shipped
      student: {width: 32, windows: 400000, epochs: 10, temperature: 1}
    rows:
      - {name: A.thaliana, species: A.thaliana, genome_weight: 0.55, student: {windows: 700000, epochs: 8}}
      - {name: C.elegans, species: C.elegans, genome_weight: 0.65, student: {windows: 700000, epochs: 8}}
      # It takes a wider student to find as many of this species' sites in a genome as the teacher does.
      - {name: D.melanogaster, species: D.melanogaster, genome_weight: 0.7, offset: 1.5, student: {width: 64, windows: 700000, epochs: 8}}
      - {name: E.coli, species: E.coli, genome_weight: 0.7, fine_tuning: {epochs: 2}, student: {windows: 700000, epochs: 8}}
      # Their sites are partly motifs of their own, which take a wider student.
      - {name: G.pickeringii, species: G.pickeringii, fine_tuning: {epochs: 2}, student.width: 64}
      - {name: G.subterraneus, species: G.subterraneus, fine_tuning: {epochs: 2}, student.width: 64}
      - {name: C.equisetifolia, species: C.equisetifolia, fine_tuning: {epochs: 4}, published: 0.902}
      - {name: F.vesca, species: F.vesca, fine_tuning: {epochs: 1}, published: 0.923}
      - {name: S.cerevisiae, species: S.cerevisiae, genome_weight: 0.4, published: 0.776}
      - {name: Tolypocladium, species: Tolypocladium, published: 0.815}
      - {name: M.musculus, species: M.musculus, fine_tuning: {epochs: 4}}
