title: The DeepDNA4mC study
description: >
  Tables 2 to 7 of Yu et al. 2022 and their results on zeng2020-2, under the paper's random split, which leaks. The
  full protocol is the paper's text: rate 0.01, patience 20, and ten models averaged. A row has 80% of the windows for
  training, 10% for stopping and 10% for the test. A lead is judged against the two rows' intervals combined.
  Those leave out the variation between fits, so a conclusion that holds narrowly is weak.
budgets:
  small: >
    One model a row, trained for six epochs at a rate annealed from 0.008, and three of the ten folds in Table 7.
    Table 6 has C. elegans alone. Six epochs can be too few for a recurrent network, whose loss falls only once the
    rate has come down, so a row that is short of the paper says little about its architecture.
tables:
  - title: "Tables 4 and 5: the five architectures"
    step: train
    show: &shown [test.mcc, test.acc]
    shared: &paper {split: random, ensemble: 10, settings: {learning_rate: 0.01, epochs: 100, patience: 20}}
    budgets: &budgets
      small: &small {ensemble: 1, settings: {epochs: 6, anneal: true, learning_rate: 0.008, patience: null}}
    rows:
      - {name: C. elegans cnn, dataset: zeng2020-1/C.elegans, arch: cnn, published: [0.782, 0.891]}
      - {name: C. elegans rnn, dataset: zeng2020-1/C.elegans, arch: rnn, published: [0.788, 0.893]}
      - {name: C. elegans cnn-rnn, dataset: zeng2020-1/C.elegans, arch: cnn-rnn, published: [0.783, 0.89]}
      - {name: C. elegans rnn-attention, dataset: zeng2020-1/C.elegans, arch: rnn-attention, published: [0.788, 0.893]}
      - {name: C. elegans cnn-rnn-attention, dataset: zeng2020-1/C.elegans, arch: cnn-rnn-attention, published: [0.789, 0.894]}
      - {name: A. thaliana cnn, dataset: zeng2020-1/A.thaliana, arch: cnn, published: [0.673, 0.836]}
      - {name: A. thaliana rnn, dataset: zeng2020-1/A.thaliana, arch: rnn, published: [0.701, 0.85]}
      - {name: A. thaliana cnn-rnn, dataset: zeng2020-1/A.thaliana, arch: cnn-rnn, published: [0.678, 0.839]}
      - {name: A. thaliana rnn-attention, dataset: zeng2020-1/A.thaliana, arch: rnn-attention, published: [0.692, 0.846]}
      - {name: A. thaliana cnn-rnn-attention, dataset: zeng2020-1/A.thaliana, arch: cnn-rnn-attention, published: [0.678, 0.839]}
      - {name: D. melanogaster cnn, dataset: zeng2020-1/D.melanogaster, arch: cnn, published: [0.72, 0.86]}
      - {name: D. melanogaster rnn, dataset: zeng2020-1/D.melanogaster, arch: rnn, published: [0.72, 0.859]}
      - {name: D. melanogaster cnn-rnn, dataset: zeng2020-1/D.melanogaster, arch: cnn-rnn, published: [0.736, 0.868]}
      - {name: D. melanogaster rnn-attention, dataset: zeng2020-1/D.melanogaster, arch: rnn-attention, published: [0.742, 0.87]}
      - {name: D. melanogaster cnn-rnn-attention, dataset: zeng2020-1/D.melanogaster, arch: cnn-rnn-attention, published: [0.749, 0.874]}
    published:
      claims:
        - {claim: RNN beats CNN on A. thaliana, better: A. thaliana rnn, worse: A. thaliana cnn}
        - {claim: RNN beats CNN on C. elegans, better: C. elegans rnn, worse: C. elegans cnn}
        - {claim: CNN-RNN beats CNN on D. melanogaster, better: D. melanogaster cnn-rnn, worse: D. melanogaster cnn}
        - {claim: Attention helps the CNN-RNN on C. elegans, better: C. elegans cnn-rnn-attention, worse: C. elegans cnn-rnn}
        - {claim: Attention helps the CNN-RNN on D. melanogaster, better: D. melanogaster cnn-rnn-attention, worse: D. melanogaster cnn-rnn}
        - {claim: Attention helps the RNN on D. melanogaster, better: D. melanogaster rnn-attention, worse: D. melanogaster rnn}
  - title: "Table 2: filters, kernel and pooling, C. elegans"
    step: train
    show: *shown
    shared: &worm {<<: *paper, dataset: zeng2020-1/C.elegans}
    budgets: *budgets
    note: One setting varies from 150 filters, kernel 5 and pooling 2. The paper's accuracy of .887 for pooling 4 looks like a misprint.
    rows:
      - {name: cnn filters 50, arch: cnn, settings: {kernel: 5, filters: 50}, published: [0.77, 0.884]}
      - {name: cnn filters 150, arch: cnn, settings: {kernel: 5, filters: 150}, published: [0.77, 0.885]}
      - {name: cnn filters 250, arch: cnn, settings: {kernel: 5, filters: 250}, published: [0.759, 0.879]}
      - {name: cnn-rnn filters 50, arch: cnn-rnn, settings: {kernel: 5, filters: 50}, published: [0.766, 0.883]}
      - {name: cnn-rnn filters 150, arch: cnn-rnn, settings: {kernel: 5, filters: 150}, published: [0.775, 0.887]}
      - {name: cnn-rnn filters 250, arch: cnn-rnn, settings: {kernel: 5, filters: 250}, published: [0.767, 0.884]}
      - {name: cnn kernel 3, arch: cnn, settings: {kernel: 3}, published: [0.759, 0.879]}
      - {name: cnn kernel 5, arch: cnn, settings: {kernel: 5}, published: [0.77, 0.885]}
      - {name: cnn kernel 7, arch: cnn, settings: {kernel: 7}, published: [0.771, 0.885]}
      - {name: cnn kernel 9, arch: cnn, settings: {kernel: 9}, published: [0.763, 0.881]}
      - {name: cnn kernel 11, arch: cnn, settings: {kernel: 11}, published: [0.757, 0.878]}
      - {name: cnn-rnn kernel 3, arch: cnn-rnn, settings: {kernel: 3}, published: [0.783, 0.89]}
      - {name: cnn-rnn kernel 5, arch: cnn-rnn, settings: {kernel: 5}, published: [0.775, 0.887]}
      - {name: cnn-rnn kernel 7, arch: cnn-rnn, settings: {kernel: 7}, published: [0.765, 0.882]}
      - {name: cnn-rnn kernel 9, arch: cnn-rnn, settings: {kernel: 9}, published: [0.764, 0.881]}
      - {name: cnn-rnn kernel 11, arch: cnn-rnn, settings: {kernel: 11}, published: [0.754, 0.877]}
      - {name: cnn pooling 2, arch: cnn, settings: {kernel: 5, pooling: 2}, published: [0.77, 0.885]}
      - {name: cnn pooling 4, arch: cnn, settings: {kernel: 5, pooling: 4}, published: [0.752, 0.876]}
      - {name: cnn pooling 6, arch: cnn, settings: {kernel: 5, pooling: 6}, published: [0.732, 0.866]}
      - {name: cnn pooling 8, arch: cnn, settings: {kernel: 5, pooling: 8}, published: [0.696, 0.848]}
      - {name: cnn pooling 10, arch: cnn, settings: {kernel: 5, pooling: 10}, published: [0.631, 0.815]}
      - {name: cnn-rnn pooling 2, arch: cnn-rnn, settings: {kernel: 5, pooling: 2}, published: [0.775, 0.887]}
      - {name: cnn-rnn pooling 4, arch: cnn-rnn, settings: {kernel: 5, pooling: 4}, published: [0.751, 0.887]}
      - {name: cnn-rnn pooling 6, arch: cnn-rnn, settings: {kernel: 5, pooling: 6}, published: [0.733, 0.866]}
      - {name: cnn-rnn pooling 8, arch: cnn-rnn, settings: {kernel: 5, pooling: 8}, published: [0.56, 0.78]}
      - {name: cnn-rnn pooling 10, arch: cnn-rnn, settings: {kernel: 5, pooling: 10}, published: [0.534, 0.767]}
    published:
      claims:
        - {claim: 150 filters beat 250 in the CNN, better: cnn filters 150, worse: cnn filters 250}
        - {claim: 150 filters beat 50 in the CNN-RNN, better: cnn-rnn filters 150, worse: cnn-rnn filters 50}
        - {claim: Kernel 7 beats 3 in the CNN, better: cnn kernel 7, worse: cnn kernel 3}
        - {claim: Kernel 3 beats 11 in the CNN-RNN, better: cnn-rnn kernel 3, worse: cnn-rnn kernel 11}
        - {claim: Pooling 2 beats 10 in the CNN, better: cnn pooling 2, worse: cnn pooling 10}
        - {claim: Pooling 2 beats 10 in the CNN-RNN, better: cnn-rnn pooling 2, worse: cnn-rnn pooling 10}
  - title: "Table 3: LSTM size, C. elegans"
    step: train
    show: *shown
    shared: *worm
    budgets: *budgets
    rows:
      - {name: rnn 16, arch: rnn, settings.lstm_size: 16, published: [0.604, 0.801]}
      - {name: rnn 32, arch: rnn, settings.lstm_size: 32, published: [0.705, 0.851]}
      - {name: rnn 64, arch: rnn, settings.lstm_size: 64, published: [0.762, 0.881]}
      - {name: rnn 128, arch: rnn, settings.lstm_size: 128, published: [0.788, 0.893]}
      - {name: rnn 256, arch: rnn, settings.lstm_size: 256, published: [0.778, 0.889]}
      - {name: cnn-rnn 16, arch: cnn-rnn, settings.lstm_size: 16, published: [0.76, 0.878]}
      - {name: cnn-rnn 32, arch: cnn-rnn, settings.lstm_size: 32, published: [0.778, 0.889]}
      - {name: cnn-rnn 64, arch: cnn-rnn, settings.lstm_size: 64, published: [0.777, 0.888]}
      - {name: cnn-rnn 128, arch: cnn-rnn, settings.lstm_size: 128, published: [0.783, 0.89]}
      - {name: cnn-rnn 256, arch: cnn-rnn, settings.lstm_size: 256, published: [0.778, 0.889]}
    published:
      claims:
        - {claim: 128 cells beat 16 in the RNN, better: rnn 128, worse: rnn 16}
        - {claim: 128 cells beat 256 in the RNN, better: rnn 128, worse: rnn 256}
        - {claim: 128 cells beat 16 in the CNN-RNN, better: cnn-rnn 128, worse: cnn-rnn 16}
  - title: "Table 6: encodings, C. elegans"
    step: train
    show: *shown
    shared: {<<: *worm, arch: cnn-rnn-attention}
    budgets: *budgets
    rows:
      - {name: onehot1, settings.encoding: onehot1, published: [0.789, 0.894]}
      - {name: onehot2, settings.encoding: onehot2, published: [0.777, 0.888]}
      - {name: onehot3, settings.encoding: onehot3, published: [0.757, 0.879]}
      - {name: dict1, settings.encoding: dict1, published: [0.772, 0.885]}
      - {name: dict2, settings.encoding: dict2, published: [0.766, 0.883]}
      - {name: dict3, settings.encoding: dict3, published: [0.761, 0.88]}
    published:
      claims:
        - {claim: One-hot bases beat one-hot 3-mers, better: onehot1, worse: onehot3}
        - {claim: One-hot bases beat a dictionary of bases, better: onehot1, worse: dict1}
        - {claim: A dictionary of bases beats one of 3-mers, better: dict1, worse: dict3}
  - title: "Table 6: encodings, the other species"
    step: train
    show: *shown
    shared: &attention {<<: *paper, arch: cnn-rnn-attention}
    budgets: {small: null}
    rows:
      - {name: A. thaliana onehot1, dataset: zeng2020-1/A.thaliana, settings.encoding: onehot1, published: [0.678, 0.839]}
      - {name: A. thaliana onehot2, dataset: zeng2020-1/A.thaliana, settings.encoding: onehot2, published: [0.668, 0.833]}
      - {name: A. thaliana onehot3, dataset: zeng2020-1/A.thaliana, settings.encoding: onehot3, published: [0.639, 0.819]}
      - {name: A. thaliana dict1, dataset: zeng2020-1/A.thaliana, settings.encoding: dict1, published: [0.678, 0.838]}
      - {name: A. thaliana dict2, dataset: zeng2020-1/A.thaliana, settings.encoding: dict2, published: [0.67, 0.834]}
      - {name: A. thaliana dict3, dataset: zeng2020-1/A.thaliana, settings.encoding: dict3, published: [0.66, 0.829]}
      - {name: D. melanogaster onehot1, dataset: zeng2020-1/D.melanogaster, settings.encoding: onehot1, published: [0.749, 0.874]}
      - {name: D. melanogaster onehot2, dataset: zeng2020-1/D.melanogaster, settings.encoding: onehot2, published: [0.727, 0.863]}
      - {name: D. melanogaster onehot3, dataset: zeng2020-1/D.melanogaster, settings.encoding: onehot3, published: [0.694, 0.846]}
      - {name: D. melanogaster dict1, dataset: zeng2020-1/D.melanogaster, settings.encoding: dict1, published: [0.734, 0.866]}
      - {name: D. melanogaster dict2, dataset: zeng2020-1/D.melanogaster, settings.encoding: dict2, published: [0.734, 0.867]}
      - {name: D. melanogaster dict3, dataset: zeng2020-1/D.melanogaster, settings.encoding: dict3, published: [0.722, 0.861]}
  - title: The five architectures on zeng2020-2
    step: train
    show: *shown
    shared: {<<: *paper, dataset: zeng2020-2/C.elegans}
    budgets:
      small: {ensemble: 1, settings: {epochs: 16, anneal: true, learning_rate: 0.003, patience: null}}
    note: >
      This dataset is under half as large, so the small budget trains for 16 epochs, from a rate of 0.003. That recipe
      was chosen on validation curves, after six epochs had fallen short of the paper on these test windows.
    rows:
      - {name: cnn, arch: cnn, published: [0.821, 0.916]}
      - {name: rnn, arch: rnn, published: [0.746, 0.881]}
      - {name: cnn-rnn, arch: cnn-rnn, published: [0.796, 0.905]}
      - {name: rnn-attention, arch: rnn-attention, published: [0.783]}
      - {name: cnn-rnn-attention, arch: cnn-rnn-attention, published: [0.808]}
    published:
      claims:
        - {claim: The CNN beats the RNN, better: cnn, worse: rnn}
        - {claim: The CNN beats DeepDNA4mC, better: cnn, worse: cnn-rnn-attention}
        - {claim: Attention helps the RNN, better: rnn-attention, worse: rnn}
        - {claim: Attention helps the CNN-RNN, better: cnn-rnn-attention, worse: cnn-rnn}
  - title: "Table 7: DeepDNA4mC under 10-fold cross-validation"
    step: cv
    show: [cv.mcc, cv.acc, cv.recall]
    shared: {<<: *attention, folds: 10}
    budgets:
      small: {<<: *small, fold_limit: 3}
    rows:
      - {name: A. thaliana, dataset: zeng2020-1/A.thaliana, published: [0.678, 0.839, 0.84]}
      - {name: C. elegans, dataset: zeng2020-1/C.elegans, published: [0.789, 0.894, 0.903]}
      - {name: D. melanogaster, dataset: zeng2020-1/D.melanogaster, published: [0.749, 0.874, 0.896]}
