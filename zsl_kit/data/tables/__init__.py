"""Read tables of traits and of features, as people save them."""
