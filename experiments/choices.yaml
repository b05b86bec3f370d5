title: What helps, on validation windows
description: >
  The comparisons behind the recipes in accuracy.yaml. No test part is scored. Rows of one dataset
  share their validation windows, so they differ by less noise than their intervals suggest.
tables:
  - title: Ensembles, boosted trees and pooled benchmarks
    step: train
    show: [validation.auc, validation.mcc]
    shared: {dataset: zeng2020-1/A.thaliana, test: false}
    rows:
      - {name: one convnet}
      - {name: one convnet and boosted trees, partners: &trees {gradient-boosting: {trees: 400, depth: 6, learning_rate: 0.05}}}
      - {name: three convnets, ensemble: 3}
      - {name: one convnet pooled with li2020, pool: [li2020/A.thaliana]}
  - title: Sharing a model among the bacteria
    step: train
    show: [validation.auc, validation.acc]
    shared: {test: false}
    rows:
      - {name: E. coli alone, dataset: li2020/E.coli}
      - {name: E. coli pooled, dataset: li2020/E.coli, pool: [li2020/G.pickeringii, li2020/G.subterraneus]}
      - {name: G. pickeringii alone, dataset: li2020/G.pickeringii}
      - {name: G. pickeringii and boosted trees, dataset: li2020/G.pickeringii, partners: *trees}
      - {name: G. pickeringii pooled, dataset: li2020/G.pickeringii, pool: [li2020/E.coli, li2020/G.subterraneus]}
      - {name: G. subterraneus alone, dataset: li2020/G.subterraneus}
      - {name: G. subterraneus pooled, dataset: li2020/G.subterraneus, pool: [li2020/E.coli, li2020/G.pickeringii]}
