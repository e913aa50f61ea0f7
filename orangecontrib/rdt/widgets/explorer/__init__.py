"""The parts of Ensemble Explorer."""
