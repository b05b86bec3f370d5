title: Across species
description: >
  A model of each species scores the test part of every species, less any windows that overlap its training. The test
  parts of lin2017 are small, so read each cell with its interval.
tables:
  - title: A model of each species
    step: train
    show: [validation.auc]
    shared: {arch: convnet, test: false}
    vary:
      dataset: &species
        - lin2017/A.thaliana
        - lin2017/C.elegans
        - lin2017/D.melanogaster
        - lin2017/E.coli
        - lin2017/G.pickeringii
        - lin2017/G.subterraneus
  - title: Each model on each species
    step: evaluate
    view: matrix
    show: [test.auc]
    vary: {trained_on: *species, dataset: *species}
