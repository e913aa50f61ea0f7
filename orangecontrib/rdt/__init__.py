"""Random tree ensembles and rough-set reducts for Orange."""
