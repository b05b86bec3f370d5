# Run from the root of a checkout, this rewrites the species' folders in fourmc/shipped.
title: The shipped models
description: >
  Each is a lookup network distilled from the base model, and none has seen a window that overlaps a validation or test
  part of any benchmark.
tables:
  - title: Students and their teachers
    note: >
      Each is judged on the main benchmark of its species and mark. Where the catalogue has the species' genome, the
      teacher also scores sites against real genomic negatives, which suits it to a genome and costs some accuracy on
      the balanced test part. That weight, and any further training on the species, were chosen on validation windows.
      The published AUCs are from the rerun of iDNA-ABF in the README of YUYING07/iDNA-ABF-automl. No model of 5hmC is
      shipped, since the base is hardly more accurate there than the one-base rule.
    step: ship
    view: shipped
    show: [test.auc, test.acc, test.mcc, validation.auc, teacher_validation.auc]
    shared:
      bundles: fourmc/shipped
      student: {width: 32, windows: 400000, epochs: 10, temperature: 1}
    rows:
      # Their sites are partly motifs of their own, which take a wider student.
      - {name: G.subterraneus, species: G.subterraneus, fine_tuning: {epochs: 2}, student.width: 64}
      - {name: G.pickeringii, species: G.pickeringii, fine_tuning: {epochs: 2}, student.width: 64}
      - {name: A.thaliana, species: A.thaliana, genome_weight: 0.6, student: &large {windows: 700000, epochs: 8}}
      - {name: C.elegans, species: C.elegans, genome_weight: 0.65, student: *large}
      # It takes a wider student to find as many of this species' sites in a genome as the teacher does.
      - {name: D.melanogaster, species: D.melanogaster, genome_weight: 0.7, offset: 1.5, student: &wide {<<: *large, width: 64}}
      - {name: E.coli, species: E.coli, genome_weight: 0.7, fine_tuning: {epochs: 2}, student: *large}
      - {name: C.equisetifolia, species: C.equisetifolia, fine_tuning: {epochs: 4}, published: 0.902}
      - {name: F.vesca, species: F.vesca, fine_tuning: {epochs: 1}, published: 0.923}
      - {name: S.cerevisiae, species: S.cerevisiae, genome_weight: 0.4, published: 0.776}
      - {name: Tolypocladium, species: Tolypocladium, published: 0.815}
      - {name: M.musculus, species: M.musculus, fine_tuning: {epochs: 4, learning_rate: 0.0003}}
      - {name: "A.thaliana:6mA", species: "A.thaliana:6mA", genome_weight: 0.2, student: *large, published: 0.932}
      - {name: "C.elegans:6mA", species: "C.elegans:6mA", genome_weight: 0.4, published: 0.966}
      - {name: "C.equisetifolia:6mA", species: "C.equisetifolia:6mA", fine_tuning: {epochs: 2}, published: 0.803}
      - {name: "D.melanogaster:6mA", species: "D.melanogaster:6mA", genome_weight: 0.4, published: 0.97}
      - {name: "F.vesca:6mA", species: "F.vesca:6mA", published: 0.98}
      - {name: "H.sapiens:6mA", species: "H.sapiens:6mA", fine_tuning: {epochs: 2}, student: *large, published: 0.966}
      - {name: "R.chinensis:6mA", species: "R.chinensis:6mA", published: 0.94}
      - {name: "S.cerevisiae:6mA", species: "S.cerevisiae:6mA", genome_weight: 0.4, published: 0.902}
      - {name: "T.thermophila:6mA", species: "T.thermophila:6mA", student: *wide, published: 0.94}
      - {name: "Tolypocladium:6mA", species: "Tolypocladium:6mA"}
      - {name: "X.oryzae:6mA", species: "X.oryzae:6mA", fine_tuning: {epochs: 3}, student: *wide, published: 0.951}
  - title: How much is the species' own
    note: >
      These models predict SMRT calls. Much of what most of them learn is a context that species share, which may be
      where SMRT miscalls. Each row scores the other shipped models of the mark on one model's test part, and the
      nearest of them is the best on its validation part. They all descend from one base, which has seen every species,
      so a species' own share may be too low.
    step: other-species
    view: shipped
    show: [test.auc, nearest_test.auc]
    shared: {bundles: fourmc/shipped}
    vary:
      species:
        - A.thaliana
        - C.elegans
        - C.equisetifolia
        - D.melanogaster
        - E.coli
        - F.vesca
        - G.pickeringii
        - G.subterraneus
        - M.musculus
        - S.cerevisiae
        - Tolypocladium
        - "A.thaliana:6mA"
        - "C.elegans:6mA"
        - "C.equisetifolia:6mA"
        - "D.melanogaster:6mA"
        - "F.vesca:6mA"
        - "H.sapiens:6mA"
        - "R.chinensis:6mA"
        - "S.cerevisiae:6mA"
        - "T.thermophila:6mA"
        - "Tolypocladium:6mA"
        - "X.oryzae:6mA"
