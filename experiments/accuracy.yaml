title: Against the published models
description: >
  The recipes were fixed on validation windows (choices.yaml), and no test part chose anything. "Published" is the
  best figure of any architecture in the DeepDNA4mC paper, or for li2020 the best of 42 runs in EnDeep4mC's repository.
  Others report more on two benchmarks: 4mCNLP-Deep has a cross-validated MCC of 0.861 on zeng2020-2
  (PMC7794489), and another file in that repository has an accuracy of 0.925 on E. coli.
  Our splits keep overlapping windows apart unless a row says random; theirs do not.
tables:
  - title: zeng2020-1, its own data only
    note: Two convnets and boosted trees, averaged.
    step: cv
    show: [cv.mcc, cv.auc]
    shared:
      ensemble: 2
      partners: &trees {gradient-boosting: {trees: 400, depth: 6, learning_rate: 0.05}}
    rows:
      - {dataset: zeng2020-1/A.thaliana, published: 0.701}
      - {dataset: zeng2020-1/C.elegans, published: 0.789}
      - {dataset: zeng2020-1/D.melanogaster, published: 0.749}
  - title: zeng2020-1, pooled with the species' other benchmarks
    note: Three convnets and boosted trees.
    step: train
    show: [test.mcc, test.auc]
    shared: {ensemble: 3, partners: *trees}
    rows:
      - name: A.thaliana
        dataset: zeng2020-1/A.thaliana
        pool: [li2020/A.thaliana, lin2017/A.thaliana]
        published: 0.701
      - name: C.elegans
        dataset: zeng2020-1/C.elegans
        pool: [li2020/C.elegans, lin2017/C.elegans, zeng2020-2/C.elegans]
        published: 0.789
      - name: D.melanogaster
        dataset: zeng2020-1/D.melanogaster
        pool: [li2020/D.melanogaster, lin2017/D.melanogaster]
        published: 0.749
  - title: zeng2020-2
    note: Three convnets and boosted trees.
    step: train
    show: [test.mcc, test.auc]
    shared: {dataset: zeng2020-2/C.elegans, ensemble: 3, partners: *trees}
    rows:
      - {name: the paper's split, split: random, published: 0.821}
      - {name: our split}
  - title: li2020, trained on li2020 alone
    note: >
      Two convnets for a large species. A bacterium has three and boosted trees, and is pretrained on all three
      bacteria, except E. coli, for which that lowered the validation AUC.
    step: train
    show: [test.acc, test.auc]
    rows:
      - {name: A.thaliana, dataset: li2020/A.thaliana, ensemble: 2, published: 0.839}
      - {name: C.elegans, dataset: li2020/C.elegans, ensemble: 2, published: 0.911}
      - {name: D.melanogaster, dataset: li2020/D.melanogaster, ensemble: 2, published: 0.928}
      - name: E.coli
        <<: &bacterium {ensemble: 3, partners: *trees}
        dataset: li2020/E.coli
        published: 0.913
      - name: G.pickeringii
        <<: *bacterium
        dataset: li2020/G.pickeringii
        pool: [li2020/E.coli, li2020/G.subterraneus]
        published: 0.841
      - name: G.subterraneus
        <<: *bacterium
        dataset: li2020/G.subterraneus
        pool: [li2020/E.coli, li2020/G.pickeringii]
        published: 0.758
