"""Neighbourhood rough sets.

Under a feature subset, two rows within the radius of each other are *neighbours*. Neighbours of
different classes are in *conflict*. Rows in a conflict form the *boundary*, and the others the
*positive region*, whose share of the weight is the *dependency*. Adding a feature never brings
rows closer, so conflicts only ever end.
"""
