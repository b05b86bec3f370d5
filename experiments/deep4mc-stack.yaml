title: "Deep4mC: feature selection and stacking"
description: >
  The paper's way ranks the columns on all windows, and reports the best point of a curve on the folds that chose it.
  The nested estimate uses the same folds, but ranks, selects and picks the round inside each training side. The gap
  between the two is the part of the gain that is not real. All figures are AUC, on the four best encodings together.
budgets:
  small: Four outer and three inner folds instead of ten and ten.
tables:
  - title: The six species
    step: select
    view: selection
    shared: {split: random, folds: 10, settings: {inner_folds: 10, rounds: 5}}
    rows:  # `published` is the number of columns that the paper kept.
      - {dataset: lin2017/E.coli, published: 63}
      - {dataset: lin2017/G.pickeringii, published: 153}
      - {dataset: lin2017/G.subterraneus, published: 233}
      - {dataset: lin2017/C.elegans, published: 253}
      - {dataset: lin2017/D.melanogaster, published: 313}
      - {dataset: lin2017/A.thaliana, published: 313}
    budgets:
      small: {folds: 4, settings.inner_folds: 3}
