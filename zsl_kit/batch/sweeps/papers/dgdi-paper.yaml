# Xu, Zhao and Liu (2021). Published numbers are in the order T1, U, S, H.
title: Dual Generative Network with Discriminative Information, rerun
grid:
  dataset: hangul
  method: dgdi
  seed: [0, 1, 2]
parts:
  Tables 2 and 3:
    caption: The paper's DGDI includes self-learning on the test features, so that row is transductive. Ours adds rounds and the anchor weight.
    rows:
      ALE: {method: ale}
      f-CLSWGAN: {method: fclswgan}
      f-VAEGAN: {method: fvaegan}
      CADA-VAE: {method: cada_vae}
      DGDI, inductive: {}
      DGDI, classifier on prior samples: {cls_input: prior}
      DGDI with self-learning: {transductive: self_learning_paper}
      DGDI with our self-learning: {transductive: self_learning, cautious: false}
    published:
      ALE: {AWA1: [59.9, 16.8, 76.1, 27.5], FLO: [48.5, 13.3, 61.6, 21.9], SUN: [58.1, 21.8, 33.1, 26.3], CUB: [54.9, 23.7, 62.8, 34.4]}
      f-CLSWGAN: {AWA1: [68.2, 57.9, 61.4, 59.6], FLO: [67.2, 59, 73.8, 65.6], SUN: [60.8, 42.6, 36.6, 39.4], CUB: [57.3, 43.7, 57.7, 49.7]}
      f-VAEGAN: {AWA1: [71.1, 57.6, 70.6, 63.5], AWA2: [70.5, 55.2, 73.6, 63.1], APY: [40.4, 30.3, 58.6, 39.9], FLO: [67.7, 56.8, 74.9, 64.6], SUN: [64.7, 45.1, 38, 41.3], CUB: [61, 48.4, 60.1, 53.6]}
      # The paper prints this row with U and S in each other's place.
      CADA-VAE: {AWA1: [null, 57.3, 72.8, 64.1], AWA2: [null, 55.8, 75, 63.9], SUN: [null, 47.2, 36.7, 40.6], CUB: [null, 51.6, 53.5, 52.4]}
      DGDI with self-learning: {AWA1: [71.4, 58.7, 70.3, 64], AWA2: [71.2, 60.1, 76.4, 67.3], APY: [44.9, 36.5, 61.7, 45.9], FLO: [73.6, 62.6, 83, 71.4], SUN: [65.1, 48.3, 37.4, 42.1], CUB: [62.6, 53.8, 61.9, 57.6]}

  Table 4:
    caption: The frozen classifier's hidden layer. All rows include self-learning, as the paper's do.
    grid: {transductive: self_learning_paper}
    rows:
      Linear: {}
      1024 units, relu: {classifier_hidden: 1024, classifier_activation: relu}
      1024 units, leaky_relu: {classifier_hidden: 1024, classifier_activation: leaky_relu}
      1024 units, softmax: {classifier_hidden: 1024, classifier_activation: softmax}
      512 units, relu: {classifier_hidden: 512, classifier_activation: relu}
      512 units, leaky_relu: {classifier_hidden: 512, classifier_activation: leaky_relu}
      512 units, softmax: {classifier_hidden: 512, classifier_activation: softmax}
    published:
      Linear: {SUN: [65.1, 48.3, 37.4, 42.1], CUB: [62.6, 53.8, 61.9, 57.6]}
      1024 units, relu: {SUN: [65.8, 47.4, 37.8, 42.1], CUB: [61.8, 47.3, 62.4, 53.8]}
      1024 units, leaky_relu: {SUN: [65.1, 48.1, 37.3, 41.6], CUB: [61.3, 47.5, 60.4, 53.2]}
      1024 units, softmax: {SUN: [65.1, 46.1, 38.2, 41.8], CUB: [61.3, 47.5, 61.7, 53.7]}
      512 units, relu: {SUN: [65.3, 45.6, 37.6, 41.2], CUB: [61.4, 48.3, 59, 53.1]}
      512 units, leaky_relu: {SUN: [64.5, 45.6, 38, 41.5], CUB: [61.1, 46, 62.3, 52.9]}
      512 units, softmax: {SUN: [64.7, 46.1, 37.3, 41.2], CUB: [61.2, 49.2, 57.5, 53]}

  Figure 6:
    caption: t-SNE of real and generated features of ten unseen classes.
    notebook: analyses.ipynb
    grid: {classes: 10, calibrate: false, seed: 0}
    figure: map
