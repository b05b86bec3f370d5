title: The shipped models
description: >
  Each is a lookup network distilled from three convnets and boosted trees. Every benchmark of a species is pooled, so
  that windows which overlap any of their test parts are left out. Run from the root of a checkout, this rewrites
  fourmc/shipped.
imports:
  # The benchmark's negatives come from 1% of the genome, and a model that knows only those overcalls the rest.
  - name: E.coli-genomic
    species: E.coli
    base: li2020/E.coli
    genome: $DATA/genomes/ecoli_K12_MG1655.fasta.gz
    genomic_negatives: 8
  # The benchmark's negatives are easier than the genome's cytosines, so a cut-off set on them alone is too low.
  - name: C.elegans-genomic
    species: C.elegans
    base: zeng2020-1/C.elegans
    genome: $DATA/genomes/celegans_part.fa
    genomic_negatives: 2
tables:
  - title: Students and their teachers
    note: >
      The E. coli and C. elegans models also have random genomic cytosines as negatives, in training and validation.
      That suits them to a genome and costs some accuracy on the balanced test part. Their scores are calibrated to
      rarer positives, so their MCC at 0.5 does not compare with a published one. Their fixed test parts are
      li2020's published one and our overlap-aware one of zeng2020-1.
    step: distil
    show: [test.auc, teacher_test.auc, test.mcc, validation.auc, teacher_validation.auc]
    shared:
      bundles: fourmc/shipped
      ensemble: 3
      partners: {gradient-boosting: {trees: 400, depth: 6, learning_rate: 0.05}}
    rows:
      - {name: E.coli, dataset: E.coli-genomic, pool: [lin2017/E.coli]}
      - name: C.elegans
        dataset: C.elegans-genomic
        pool: [li2020/C.elegans, lin2017/C.elegans, zeng2020-2/C.elegans]
      - {name: A.thaliana, dataset: zeng2020-1/A.thaliana, pool: [li2020/A.thaliana, lin2017/A.thaliana]}
      - {name: D.melanogaster, dataset: zeng2020-1/D.melanogaster, pool: [li2020/D.melanogaster, lin2017/D.melanogaster]}
      - name: G.pickeringii
        dataset: li2020/G.pickeringii
        pool: [lin2017/G.pickeringii, li2020/G.subterraneus, lin2017/G.subterraneus, li2020/E.coli, lin2017/E.coli]
      - name: G.subterraneus
        dataset: li2020/G.subterraneus
        pool: [lin2017/G.subterraneus, li2020/G.pickeringii, lin2017/G.pickeringii, li2020/E.coli, lin2017/E.coli]
