# Zhou et al. (2022). Published numbers are in the order of `scores`: T1, U, S, H unless stated.
title: Information Bottleneck and Selective Noise Supervision for Zero-Shot Learning, rerun
grid:
  dataset: hangul
  method: ibvae
  seed: [0, 1, 2]
parts:
  Tables 2 and 3:
    caption: Inductive methods. At the compact settings all are calibrated, which the paper's are not.
    rows:
      ALE: {method: ale}
      DeViSE: {method: devise}
      ESZSL: {method: eszsl}
      SJE: {method: sje}
      LATEM: {method: latem}
      SYNC: {method: sync}
      SAE: {method: sae}
      CVAE-ZSL: {method: cvae}
      f-CLSWGAN: {method: fclswgan}
      CADA-VAE: {method: cada_vae}
      IB-VAE: {method: ibvae}
    published:
      ALE: {CUB: [54.9, 23.7, 62.8, 34.3], AWA2: [62.5, 14, 81.8, 23.9], SUN: [58.1, 21.8, 33.1, 26.3], APY: [39.7, 4.6, 73.3, 8.7]}
      DeViSE: {CUB: [52, 23.8, 53, 32.8], AWA2: [59.7, 17.1, 74.7, 27.8], SUN: [56.5, 16.9, 27.4, 20.9], APY: [39.8, 4.9, 76.9, 9.2]}
      ESZSL: {CUB: [53.9, 12.6, 63.8, 21], AWA2: [58.6, 5.9, 77.8, 11], SUN: [54.5, 11, 27.9, 15.8], APY: [38.3, 2.4, 70.1, 4.6]}
      SJE: {CUB: [53.9, 23.5, 59.2, 33.6], AWA2: [61.9, 8, 73.9, 14.4], SUN: [53.7, 14.7, 30.5, 19.8], APY: [32.9, 3.7, 55.7, 6.9]}
      LATEM: {CUB: [49.3, 15.2, 57.3, 24], AWA2: [55.8, 11.5, 77.3, 20], SUN: [55.3, 14.7, 28.8, 19.5], APY: [35.2, 0.1, 73, 0.2]}
      SYNC: {CUB: [55.6, 11.5, 70.9, 19.8], AWA2: [46.6, 10, 90.5, 18], SUN: [56.3, 7.9, 43.3, 13.4], APY: [23.9, 7.4, 66.3, 13.3]}
      SAE: {CUB: [33.3, 7.8, 54, 13.6], AWA2: [54.1, 1.1, 82.2, 2.2], SUN: [40.3, 8.8, 18, 11.8], APY: [8.3, 0.4, 80.9, 0.9]}
      CVAE-ZSL: {CUB: [52.1, null, null, 34.5], AWA2: [65.8, null, null, 51.2], SUN: [61.7, null, null, 26.7]}
      f-CLSWGAN: {CUB: [57.3, 43.7, 57.7, 49.7], AWA2: [null, 53.8, 68.2, 60.2], SUN: [60.8, 42.6, 36.6, 39.4]}
      CADA-VAE: {CUB: [null, 51.6, 53.5, 52.4], AWA2: [null, 55.8, 75, 63.9], SUN: [null, 47.2, 35.7, 40.6]}
      IB-VAE: {CUB: [62.2, 52.2, 56.2, 54.1], AWA2: [70.1, 56, 80, 65.9], SUN: [64.2, 43.8, 37.8, 40.6], APY: [43.5, 34.2, 69.8, 45.9]}

  Tables 4 and 5:
    caption: Transductive methods. The paper's pool holds unseen samples only. Our self-training adds rounds and the anchor weight.
    rows:
      IB-VAE, inductive: {}
      GCE self-training, unseen pool: {transductive: self_training_paper, pool: unseen}
      Our self-training, unseen pool: {transductive: self_training, pool: unseen, cautious: false}
      Gaussian with clustering, unseen pool: {method: gaussian, transductive: clustering, pool: unseen, cautious: false}
    published:
      GCE self-training, unseen pool: {CUB: [73.5, 65.3, 66.5, 65.9], AWA2: [88.1, 82.7, 89.2, 85.8], SUN: [67.6, 57.5, 44.6, 50.2]}

  GCE against cross-entropy:
    caption: The loss on the latent softmax, in self-training as published. The paper has no such table.
    grid: {transductive: self_training_paper, pool: unseen}
    scores: [t1, h]
    rows:
      GCE: {}
      Cross-entropy: {loss: ce}
      Neither: {gce_weight: 0}

  Table 6:
    caption: The loss terms.
    rows:
      VAE + CE: {cc_weight: 0, ib_weight: 0}
      VAE + CE + CC: {ib_weight: 0}
      VAE + CE + IB: {cc_weight: 0}
      VAE + CE + CC + IB: {}
    published:
      VAE + CE: {CUB: [null, 46.6, 56.9, 51.2], AWA2: [null, 52.8, 77.9, 62.9], SUN: [null, 40.1, 35.7, 37.7], APY: [null, 32.7, 61.8, 42.8]}
      VAE + CE + CC: {CUB: [null, 50.8, 56.6, 53.5], AWA2: [null, 54.2, 77, 63.6], SUN: [null, 43.8, 36.9, 40.1], APY: [null, 32.1, 66.7, 43.3]}
      VAE + CE + IB: {CUB: [null, 51, 56.3, 53.5], AWA2: [null, 53.2, 80.7, 64.1], SUN: [null, 41.8, 37.8, 39.7], APY: [null, 34.7, 65.4, 45.3]}
      VAE + CE + CC + IB: {CUB: [null, 52.2, 56.2, 54.1], AWA2: [null, 56, 80, 65.9], SUN: [null, 43.8, 37.8, 40.6], APY: [null, 34.2, 69.8, 45.9]}

  Table 7:
    caption: The bottleneck awake, and asleep on generated seen (S) and unseen (U) classes.
    rows:
      Wake: {sleep_seen: false, sleep_unseen: false}
      Wake + sleep (S): {sleep_unseen: false}
      Wake + sleep (U): {sleep_seen: false}
      Wake + sleep (S and U): {}
    published:
      Wake: {CUB: [60.5, 50.0, 55.4, 52.5]}
      Wake + sleep (S): {CUB: [61.9, 48.7, 58.5, 53.1]}
      Wake + sleep (U): {CUB: [60.9, 51.6, 54.8, 53.2]}
      Wake + sleep (S and U): {CUB: [62.2, 52.2, 56.2, 54.1]}

  Bias passing:
    caption: Attribute latents with unit variance, and with that of the paired sample.
    scores: [h, t1]
    rows:
      Without: {bias_passing: false}
      With: {}
    published:
      Without: {CUB: [53.6], AWA2: [64.3], SUN: [39.5], APY: [45.5]}
      With: {CUB: [54.1], AWA2: [65.9], SUN: [40.6], APY: [45.9]}

  Table 8:
    caption: Pseudo-labels whose ratio is above r. Their accuracy, their number, and their count per class.
    notebook: analyses.ipynb
    grid: {classes: 50, calibrate: false}
    table: r
    scores: [accuracy, kept, max, min, mean]
    published:
      "1.0": {CUB: [61, 2967, 60, 50, 59], AWA2: [61, 7913, 1645, 174, 791], SUN: [63, 1440, 20, 20, 20]}
      "1.2": {CUB: [66, 2420, 59, 29, 48], AWA2: [66, 6080, 1354, 151, 608], SUN: [67, 1267, 20, 12, 17]}
      "1.4": {CUB: [70, 2065, 59, 19, 41], AWA2: [70, 4741, 1106, 100, 474], SUN: [70, 1136, 20, 9, 15]}
      "1.6": {CUB: [75, 1786, 59, 15, 35], AWA2: [72, 3736, 893, 71, 373], SUN: [73, 1040, 20, 6, 14]}
      "1.8": {CUB: [78, 1573, 59, 7, 31], AWA2: [74, 2976, 699, 49, 297], SUN: [75, 964, 20, 5, 13]}
      "2.0": {CUB: [81, 1404, 59, 5, 28], AWA2: [75, 2341, 515, 30, 234], SUN: [76, 900, 20, 4, 12]}
      "2.2": {CUB: [83, 1276, 59, 3, 25], AWA2: [77, 1844, 427, 19, 184], SUN: [78, 837, 20, 4, 11]}
      "2.4": {CUB: [84, 1162, 58, 3, 23], AWA2: [78, 1481, 389, 12, 148], SUN: [79, 792, 20, 4, 11]}
      "2.6": {CUB: [85, 1077, 58, 1, 21], AWA2: [79, 1193, 345, 10, 119], SUN: [81, 752, 20, 2, 10]}
      "2.8": {CUB: [87, 994, 57, 0, 19], AWA2: [80, 979, 309, 9, 97], SUN: [82, 720, 19, 2, 10]}
      "3.0": {CUB: [88, 928, 56, 0, 18], AWA2: [82, 832, 281, 9, 83], SUN: [83, 688, 19, 1, 9]}

  Figure 5:
    caption: The width of the latent space.
    grid: {latent: [16, 32, 64, 128, 256, 512], seed: 0}
    against: latent

  Figure 6:
    caption: Latents generated per class, without class weights or calibration, which would hide the effect.
    grid:
      seen_samples: [50, 200, 800]
      unseen_samples: [50, 100, 200, 400, 800]
      balance_classes: false
      calibrate: false
      seed: 0
    against: unseen_samples

  Figure 7:
    caption: t-SNE of unseen classes' latents, from real samples and generated from attributes.
    notebook: analyses.ipynb
    grid: {classes: 50, calibrate: false, seed: 0}
    figure: map

  Figure 8a:
    caption: GCE's q.
    grid: {transductive: self_training_paper, pool: unseen, q: [0.1, 0.4, 0.6, 0.9], seed: 0}
    against: q
    scores: [t1, h]

  Figure 8b:
    caption: The filter's r.
    grid: {transductive: self_training_paper, pool: unseen, r: [1.0, 1.4, 1.8, 2.4, 3.0], seed: 0}
    against: r
    scores: [t1, h]
