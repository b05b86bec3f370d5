# From a checkout's root, this rewrites base.npz and seen.npz in fourmc/shipped. `fourmc run shipped` must follow.
title: The base model
description: >
  One residual network learns every benchmark at once, and each species' sites against its real genome where the
  catalogue has one. Whatever overlaps a validation or test part of any benchmark is left out. The error is 1 - AUC on
  the validation part, as a geometric mean over the benchmarks other than lin2017.
budgets:
  uncompared: Default training is not rerun on each benchmark.
tables:
  - title: Its size
    note: Two epochs each. The largest is as large as can be trained for ten epochs in half an hour on one core.
    step: pretrain
    view: base
    shared: {settings.epochs: 2}
    rows:
      - {name: 2 blocks of 32, settings: {blocks: 2, filters: 32, dense_units: 128}}
      - {name: 3 blocks of 64, settings: {blocks: 3, filters: 64, dense_units: 128}}
      - {name: 4 blocks of 96}
  - title: The shipped base
    note: These are the base's own scores, with no fine-tuning, calibrated on each validation part.
    step: pretrain
    view: base
    rows:
      - {name: "4 blocks of 96, ten epochs", compare: true, test: true, folder: fourmc/shipped}
    budgets: {uncompared: {compare: false}}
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
