title: "Deep4mC: twelve encodings by eight classifiers"
description: >
  Every encoding with every classifier on the six lin2017 species, under the paper's random 10-fold
  cross-validation of the whole benchmark. Each cell is tuned by a random search inside each fold.
budgets:
  small: One repeat of the ten folds instead of ten, and three tuning trials a cell instead of 50.
tables:
  - title: Cross-validated AUC of each cell
    step: cv
    view: grid
    show: [cv.auc]
    shared: {split: random, folds: 10, repeats: 10, trials: 50}
    vary:
      dataset:
        - lin2017/E.coli
        - lin2017/G.pickeringii
        - lin2017/G.subterraneus
        - lin2017/C.elegans
        - lin2017/D.melanogaster
        - lin2017/A.thaliana
      arch: [adaboost, decision-tree, gradient-boosting, knn, logistic-regression, random-forest, sgd, svm]
      settings.encoding: [anf, binary, cksnap, dnc, eiip, enac, kmer, nac, ncp, psednc, rckmer, tnc]
    published:
      arch: {svm: 0.7662, logistic-regression: 0.7582, sgd: 0.7578, random-forest: 0.7570, gradient-boosting: 0.7531}
      settings.encoding: {ncp: 0.8445, binary: 0.8421, enac: 0.8035, eiip: 0.7922, tnc: 0.7360, nac: 0.6746, anf: 0.5968}
      # The paper averages its encodings over the other five species.
      without: {settings.encoding: lin2017/G.pickeringii}
    budgets:
      small: {repeats: 1, trials: 3}
