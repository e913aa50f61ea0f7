"""``python -m orangecontrib.rdt``, each time in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
#: Importing Qt fails as it does where its system libraries are missing.
WITHOUT_QT = "raise ImportError('libEGL.so.1: cannot open shared object file')"


def run(code, tmp_path, **variables):
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k} | variables
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT)])
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_qt_the_table_is_printed_with_the_cause(tmp_path):
    (tmp_path / "AnyQt.py").write_text(WITHOUT_QT)
    code = (
        "import os, orangecontrib.rdt.__main__ as command\n"
        "assert 'no display' in command.canvas_obstacle()\n"
        "os.environ['DISPLAY'] = 'never opened'\n"
        "command.DATA_SETS = ('iris', 'zoo')\n"
        "command.main([])"
    )
    done = run(code, tmp_path)
    assert "libEGL" in done.stderr and "Warning" not in done.stderr
    header, *rows = done.stdout.splitlines()[-4:]
    assert "CART Voting" in header and "Random Forest" in header
    assert [row.split()[0] for row in rows] == ["iris", "zoo", "Mean"]
    assert all(len(row.split()) == 6 and min(map(float, row.split()[1:])) > 85 for row in rows)


def test_the_canvas_gets_a_copy_of_the_tour_and_finding_widgets_compiles_nothing(tmp_path):
    pytest.importorskip("AnyQt.QtWebEngineWidgets", exc_type=ImportError)
    code = """
import pkgutil, sys, types
from pathlib import Path
from numba.core import event
import orangecontrib.rdt.__main__ as command

class Canvas:
    def run(self, arguments):
        from orangecontrib.rdt import widgets
        for module in pkgutil.walk_packages(widgets.__path__, widgets.__name__ + "."):
            __import__(module.name)
        opened = Path(arguments[-1])
        assert opened != command.TOUR and opened.read_bytes() == command.TOUR.read_bytes()
        print("opened")

sys.modules["Orange.canvas.__main__"] = types.SimpleNamespace(OMain=Canvas)
command.canvas_obstacle = lambda: None
with event.install_recorder("numba:compile") as compiled:
    assert command.main([]) == 0
assert not compiled.buffer
"""
    empty = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}
    assert run(code, tmp_path, **empty).stdout == "opened\n"
