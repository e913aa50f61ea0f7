"""The parts of the Rough-Set Reduct widget."""
