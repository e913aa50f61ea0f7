"""F1 opens a page for every widget, offline."""

import pkgutil
import re
import runpy
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from orangecanvas.help.manager import create_html_inventory_provider
from orangewidget.workflow.discovery import widget_desc_from_module

from orangecontrib.rdt import widgets

HELP = Path(widgets.__file__).parents[1] / "help"
MODULES = [info.name for info in pkgutil.iter_modules(widgets.__path__) if not info.ispkg]


def test_the_pages_are_built_from_the_present_docs():
    built = runpy.run_path(Path(__file__).parents[2] / "scripts/build_help.py")["build"]()
    shipped = {path.name: path.read_text(encoding="utf-8") for path in HELP.glob("*.html")}
    assert shipped == built, "Run scripts/build_help.py."


@pytest.mark.parametrize("module", MODULES)
def test_orange_finds_a_complete_page(module):
    entry = EntryPoint("html-index", f"{widgets.__name__}:WIDGET_HELP_PATH", "orange.canvas.help")
    widget = widget_desc_from_module(f"{widgets.__name__}.{module}")
    url = create_html_inventory_provider(entry).search(widget)
    page = Path(url.toLocalFile()).read_text(encoding="utf-8")
    assert f"<h1>{widget.name}</h1>" in page
    assert "<img" in page
    for signal in *widget.inputs, *widget.outputs:
        assert signal.name in page
    needed = re.findall(r'(?:src|href)="(?!https://)([^"]*)"', page)
    assert [name for name in needed if not (HELP / name).is_file()] == []
