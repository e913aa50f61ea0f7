"""Orange learners."""
