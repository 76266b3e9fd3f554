"""Gunicorn's configuration for a Flask app whose metrics are scraped."""

from typing import Any


def post_worker_init(worker: Any) -> None:
    """The app asks every page for a user's name, unless the page has this mark. A scrape has no user."""
    page = worker.wsgi.view_functions.get("prometheus_metrics")
    if page:
        page.no_authentication = True
