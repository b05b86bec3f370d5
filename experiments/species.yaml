title: A champion for each species
description: >
  The default pipeline runs once for each dataset. Each row is the model in use afterwards, which is the shipped one
  unless the search found a measurably better one. R. chinensis has no shipped model.
budgets:
  small: Six trials for each species, in place of twenty.
tables:
  - title: Champions
    step: pipeline
    show: [validation.auc, test.auc]
    vary:
      dataset: [hasan2020/R.chinensis, li2020/E.coli, li2020/G.pickeringii]
    budgets:
      small: {trials: 6}
