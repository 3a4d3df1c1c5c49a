import pytest


@pytest.fixture
def without_pdfs(monkeypatch):
    """Saving a figure takes longer than the rest of a page."""

    def save(drawing, path):
        path.parent.mkdir(exist_ok=True)
        path.touch()

    monkeypatch.setattr("jostle.report.figures._save", save)
