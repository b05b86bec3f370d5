# `fourmc run idna-ms --arch ARCH` gives the same table for any architecture, your own included.
title: The 17 datasets of iDNA-MS
description: >
  One model is fitted on each dataset's own training part, less the windows that overlap its published test part. The
  published figures are from the rerun of iDNA-ABF in the README of YUYING07/iDNA-ABF-automl, which validates on the
  test part. The one-base rule calls a window by the single neighbouring base that best divides the training classes.
  A model that is no more accurate than that rule has shown nothing.
tables:
  - title: Every dataset
    step: train
    show: [test.auc, test.acc, test.mcc]
    shared: {arch: convnet}
    rows:
      - {dataset: lv2020-6mA/A.thaliana, published: [0.932, 0.859]}
      - {dataset: lv2020-6mA/C.elegans, published: [0.966, 0.91]}
      - {dataset: lv2020-6mA/C.equisetifolia, published: [0.803, 0.723]}
      - {dataset: lv2020-6mA/D.melanogaster, published: [0.97, 0.921]}
      - {dataset: lv2020-6mA/F.vesca, published: [0.98, 0.942]}
      - {dataset: lv2020-6mA/H.sapiens, published: [0.966, 0.905]}
      - {dataset: lv2020-6mA/R.chinensis, published: [0.94, 0.863]}
      - {dataset: lv2020-6mA/S.cerevisiae, published: [0.902, 0.83]}
      - {dataset: lv2020-6mA/T.thermophila, published: [0.94, 0.875]}
      - {dataset: lv2020-6mA/Tolypocladium}
      - {dataset: lv2020-6mA/X.oryzae, published: [0.951, 0.882]}
      - {dataset: lv2020-5hmC/H.sapiens, published: [0.971, 0.951]}
      - {dataset: lv2020-5hmC/M.musculus, published: [0.977, 0.968]}
      - {dataset: lv2020/C.equisetifolia, published: [0.902]}
      - {dataset: lv2020/F.vesca, published: [0.923]}
      - {dataset: lv2020/S.cerevisiae, published: [0.776]}
      - {dataset: lv2020/Tolypocladium, published: [0.815]}
