"""Networks, training and evaluation, in torch."""
