"""Packaging for Orange3-RDT."""

from pathlib import Path

from setuptools import find_namespace_packages, setup

GUI = ["PyQt6", "PyQt6-WebEngine"]
DASK = ["dask[array,dataframe,distributed]"]

setup(
    name="Orange3-RDT",
    version="0.1.0",
    description="Random C4.5 ensembles, random decision trees and rough-set reducts for Orange",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "decision tree", "C4.5", "CART", "rough set", "ensemble"],
    python_requires=">=3.11",
    packages=find_namespace_packages(include=["orangecontrib.rdt*"], exclude=["*.__pycache__"]),
    package_data={"": ["*.svg", "*.ows", "*.html", "*.png", "*.css", "py.typed"]},
    install_requires=[
        "orange3>=3.40",
        "numpy",
        "AnyQt",
        "scikit-learn>=1.6",
        "numba>=0.61",
        "llvmlite",
        "joblib>=1.4",
        "pandas",
        "psutil",
        "scipy",
    ],
    extras_require={
        "gui": GUI,
        "dask": DASK,
        "test": [*GUI, *DASK, "pytest", "pytest-xdist", "orange3-explain", "markdown-it-py"],
        "lint": ["ruff", "mypy"],
        "bench": ["matplotlib", "liac-arff", "ydf", "scikit-learn-intelex"],
    },
    entry_points={
        "orange3.addon": ["rdt = orangecontrib.rdt"],
        "orange.widgets": ["Random Trees = orangecontrib.rdt.widgets"],
        "orange.widgets.tutorials": ["rdt = orangecontrib.rdt.workflows"],
        "orange.canvas.help": ["html-index = orangecontrib.rdt.widgets:WIDGET_HELP_PATH"],
    },
    zip_safe=False,
)
