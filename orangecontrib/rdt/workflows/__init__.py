"""Example workflows, listed under Help > Example Workflows."""
