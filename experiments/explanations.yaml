title: What DeepDNA4mC learns
description: >
  The paper's model on its three species, explained on test windows. The paper puts the importance within positions
  -2 to +6, which is 8 of the 40 that can vary, and names the motifs CGAAC, ATTAT and GGGT. Each motif is written into
  negative windows at the place where it helps most. Since that place is chosen for it, beating most random words
  there is weak evidence; the favoured bases are the stricter test.
budgets:
  small: The models of the study's small budget.
tables:
  - title: The models
    step: train
    view: roc
    show: [test.auc, test.ap]
    shared:
      arch: cnn-rnn-attention
      split: random
      ensemble: 10
      settings: {learning_rate: 0.01, epochs: 100, patience: 20}
    vary:
      dataset: [zeng2020-1/A.thaliana, zeng2020-1/C.elegans, zeng2020-1/D.melanogaster]
    budgets:
      small: {ensemble: 1, settings: {epochs: 6, anneal: true, learning_rate: 0.008, patience: null}}
  - title: Their explanations
    step: explain
    view: explanation
    shared: {model: $LAST}
    rows:
      - {name: A. thaliana, dataset: zeng2020-1/A.thaliana, motifs: [CGAAC]}
      - {name: C. elegans, dataset: zeng2020-1/C.elegans, motifs: [ATTAT]}
      - {name: D. melanogaster, dataset: zeng2020-1/D.melanogaster, motifs: [GGGT]}
