# From a checkout's root, this rewrites base.npz and seen.npz in fourmc/shipped. `fourmc run shipped` must follow.
title: The base model
description: >
  One residual network learns every benchmark of 4mC, 6mA and 5hmC at once, and each species' sites against its real
  genome where the catalogue has one. It never learns hasan2020/R.chinensis. Whatever overlaps a validation or test part
  of any benchmark is left out. A mark's error is 1 - AUC on the validation part, as a geometric mean over its
  benchmarks other than lin2017.
tables:
  - title: The shipped base
    note: >
      These are the base's own scores, with no fine-tuning. They are calibrated on each validation part, for the balance
      of classes in the published training part. The one-base rule calls a window by the single neighbouring base that
      best divides the training classes. The published figures are from the rerun of iDNA-ABF in the README of
      YUYING07/iDNA-ABF-automl, which validates on the test part.
    step: pretrain
    view: base
    published:
      lv2020-6mA/A.thaliana: [0.932, 0.859]
      lv2020-6mA/C.elegans: [0.966, 0.91]
      lv2020-6mA/C.equisetifolia: [0.803, 0.723]
      lv2020-6mA/D.melanogaster: [0.97, 0.921]
      lv2020-6mA/F.vesca: [0.98, 0.942]
      lv2020-6mA/H.sapiens: [0.966, 0.905]
      lv2020-6mA/R.chinensis: [0.94, 0.863]
      lv2020-6mA/S.cerevisiae: [0.902, 0.83]
      lv2020-6mA/T.thermophila: [0.94, 0.875]
      lv2020-6mA/X.oryzae: [0.951, 0.882]
      lv2020-5hmC/H.sapiens: [0.971, 0.951]
      lv2020-5hmC/M.musculus: [0.977, 0.968]
    rows:
      - {name: "4 blocks of 96, 14 epochs", settings: {epochs: 14}, test: true, folder: fourmc/shipped}
  - title: A small base that never saw yeast
    step: pretrain
    view: base
    rows:
      - name: 3 blocks of 64, four epochs
        settings: {blocks: 3, filters: 64, dense_units: 128, epochs: 4}
        without: [S.cerevisiae]
        folder: mlruns/base-without-yeast
  - title: A species that is new to it
    step: train
    show: [test.auc, validation.auc]
    shared: {dataset: lv2020/S.cerevisiae}
    rows:
      - {name: default train}
      - {name: fine-tuned from the base without yeast, init: mlruns/base-without-yeast}
