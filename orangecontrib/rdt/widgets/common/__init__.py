"""What the widgets share."""

from . import summaries as summaries  # importing it registers them with Orange
