"""Real Unturned files, which are read in place and are not part of the project."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORPUS = SHARED / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is not here")


def expected(folder, kind):
    """The rows of one kind in a folder's expected.json; none without the corpus."""
    path = CORPUS / folder / "expected.json"
    rows = json.loads(path.read_bytes()) if path.exists() else []
    return [row for row in rows if row["kind"] == kind]


def corpus_asset_files():
    """The assets, as `Catalog` takes them."""
    root = CORPUS / "assets"
    files = (path for path in root.rglob("*") if path.is_file())
    return {f"vehicles/{path.relative_to(root).as_posix()}": path.read_bytes() for path in files}
