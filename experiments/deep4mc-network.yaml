title: "Deep4mC: the network"
description: >
  The paper's second benchmark has no public copy that we could reach. li2020 comes from the same database and stands
  in for it, so every published AUC here is from another dataset, and is no like-for-like comparison.
budgets:
  small: >
    Twelve trials instead of 100 and on the bacteria only, with 32 filters; six annealed epochs instead of up to 20 with
    early stopping; one fit for each large species.
imports:
  - name: E.coli-5x
    species: E.coli
    base: li2020/E.coli
    genome: $DATA/genomes/ecoli_K12_MG1655.fasta.gz
    genomic_negatives: 5
tables:
  - title: Search with hyperopt's TPE, bacteria
    step: search
    view: search
    show: [validation.auc]
    shared: &search {arch: deep4mc, sampler: hyperopt, trials: 100}
    vary:
      dataset: &bacteria [li2020/E.coli, li2020/G.pickeringii, li2020/G.subterraneus]
    budgets:
      small: {trials: 12, settings: {filters: 32, epochs: 6, anneal: true, patience: null}}
  - title: Search with hyperopt's TPE, large species
    step: search
    view: search
    show: [validation.auc]
    shared: *search
    vary:
      dataset: &large [li2020/A.thaliana, li2020/C.elegans, li2020/D.melanogaster]
    budgets: {small: null}
  - title: Cross-validation, bacteria
    note: &within >
      The search saw the training and validation parts, so these folds divide only the published test part. Each fit
      also learns from the other folds. That raises the figure wherever the test part differs from the training part, as
      it does for G. subterraneus. The tables of the published test parts are the stricter measure.
    step: cv
    show: [cv.auc, cv.specificity]
    shared: &tuned {arch: deep4mc, tuned: true}
    vary: {dataset: *bacteria, folds: &folds [4, 6, 8, 10]}
  - title: Cross-validation, large species
    note: *within
    step: cv
    show: [cv.auc, cv.specificity]
    shared: *tuned
    vary: {dataset: *large, folds: *folds}
    budgets: {small: null}
  - title: deep4mc on the published test parts, bacteria
    step: train
    view: roc
    show: &shown [test.auc, test.specificity, test.recall]
    shared: *tuned
    rows:
      - {dataset: li2020/E.coli, published: 0.9722}
      - {dataset: li2020/G.pickeringii, published: 0.9235}
      - {dataset: li2020/G.subterraneus, published: 0.9285}
  - title: deep4mc on the published test parts, large species
    step: train
    view: roc
    show: *shown
    shared: *tuned
    rows:
      - {dataset: li2020/A.thaliana, published: 0.9005}
      - {dataset: li2020/C.elegans, published: 0.9526}
      - {dataset: li2020/D.melanogaster, published: 0.9468}
    budgets:
      small:
        tuned: false
        settings: {filters: 32, epochs: 6, anneal: true, patience: null, batch_size: 128, learning_rate: 0.005}
  - title: One convnet with its defaults, on the same test parts
    step: train
    show: *shown
    vary:
      dataset:
        - li2020/E.coli
        - li2020/G.pickeringii
        - li2020/G.subterraneus
        - li2020/A.thaliana
        - li2020/C.elegans
        - li2020/D.melanogaster
  - title: Bootstrapping, with five genomic negatives added for each E. coli positive
    note: The validation part has the genomic negatives; the test part is li2020's own, and balanced.
    step: train
    show: [validation.auc, validation.ap, test.auc]
    shared: {dataset: E.coli-5x, arch: deep4mc}
    vary: {bootstrap: [false, true]}
    budgets:
      small: {settings: {filters: 32, epochs: 6, anneal: true, patience: null, learning_rate: 0.005}}
