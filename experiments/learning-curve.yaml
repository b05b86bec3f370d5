title: A learning curve
description: >
  Each model learns from a share of the training windows, and all are scored on the same test part. A smaller share is
  part of every larger one.
tables:
  - title: AUC by the share of the training windows
    step: train
    view: curve
    show: [test.auc]
    shared: {dataset: li2020/G.pickeringii}
    vary: {arch: [convnet, logistic-regression], train_fraction: [0.05, 0.1, 0.25, 0.5, 1]}
