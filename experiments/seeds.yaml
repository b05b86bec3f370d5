title: Five seeds on fixed folds
description: >
  Each model is fitted with five seeds on the same three folds. The standard deviation is between seeds, and the
  interval is that of the windows. A difference within either is no finding.
budgets: {small: Two seeds instead of five.}
tables:
  - title: Mean and spread
    step: train
    view: seeds
    show: [cv.auc, cv.mcc]
    shared: {dataset: lin2017/G.subterraneus, folds: 3, seeds: 5, test: false}
    vary: {arch: [convnet, random-forest]}
    budgets: {small: {seeds: 2}}
