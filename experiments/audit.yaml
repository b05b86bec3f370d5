title: The benchmarks' leaks and shortcuts
description: >
  The lookup rule calls a test window negative if it shares a 20-mer with a training negative. It knows no biology, so
  any MCC above zero is leakage. "Dropped" counts the training windows removed for overlapping the test part.
  The second table looks for shortcuts in the outer 14 bases of each flank. Their base composition alone should score an
  AUC near 0.5. The 3-mer spread is the count of the commonest 3-mer over that of the rarest, which is near 1 in random
  DNA. A class is unlike genomic DNA if its 3-mers are what shuffled bases would give. The one-base rule calls a window
  by the single neighbouring base that best divides the training classes, and a model must beat its test accuracy.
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
        - lv2020/C.equisetifolia
        - lv2020/F.vesca
        - lv2020/S.cerevisiae
        - lv2020/Tolypocladium
        - manavalan2019/M.musculus
        - lv2020-6mA/A.thaliana
        - lv2020-6mA/C.elegans
        - lv2020-6mA/C.equisetifolia
        - lv2020-6mA/D.melanogaster
        - lv2020-6mA/F.vesca
        - lv2020-6mA/H.sapiens
        - lv2020-6mA/R.chinensis
        - lv2020-6mA/S.cerevisiae
        - lv2020-6mA/T.thermophila
        - lv2020-6mA/Tolypocladium
        - lv2020-6mA/X.oryzae
        - lv2020-5hmC/H.sapiens
        - lv2020-5hmC/M.musculus
        - hasan2020/R.chinensis
