import pytest


@pytest.fixture(autouse=True)
def selenium_stays_offline(monkeypatch):
    """Selenium Manager, which runs if no driver is named, reports its use and downloads drivers."""
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    monkeypatch.setenv("SE_OFFLINE", "true")
