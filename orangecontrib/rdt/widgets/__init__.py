"""Orange widgets."""
