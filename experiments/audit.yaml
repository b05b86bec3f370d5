title: How much the benchmarks leak
description: >
  The lookup rule calls a test window negative if it shares a 20-mer with a training negative. It knows no biology, so
  any MCC above zero is leakage. "Dropped" counts the training windows removed for overlapping the test part.
tables:
  - title: Every benchmark
    step: audit
    view: audit
    vary:
      dataset:
        - zeng2020-1/A.thaliana
        - zeng2020-1/C.elegans
        - zeng2020-1/D.melanogaster
        - zeng2020-2/C.elegans
        - lin2017/A.thaliana
        - lin2017/C.elegans
        - lin2017/D.melanogaster
        - lin2017/E.coli
        - lin2017/G.pickeringii
        - lin2017/G.subterraneus
        - li2020/A.thaliana
        - li2020/C.elegans
        - li2020/D.melanogaster
        - li2020/E.coli
        - li2020/G.pickeringii
        - li2020/G.subterraneus
