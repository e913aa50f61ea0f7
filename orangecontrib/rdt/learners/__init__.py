"""Orange learners."""

from . import arff as arff  # importing it registers the reader with Orange
