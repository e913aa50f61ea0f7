"""Example workflows, listed under Help > Example Workflows."""

from pathlib import Path

TOUR = Path(__file__).parent / "810-tour.ows"
#: The width and height of a window that shows a whole lesson.
TOUR_WINDOW = (1366, 768)
