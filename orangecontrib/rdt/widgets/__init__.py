"""Orange widgets."""

from ..learners import arff as arff  # for the File widget; cached discovery imports no widget
