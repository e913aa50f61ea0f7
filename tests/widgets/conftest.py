import pytest

pytest.importorskip(
    "AnyQt.QtWebEngineWidgets",
    reason="Qt or its system libraries are missing",
    exc_type=ImportError,
)
