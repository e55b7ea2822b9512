"""The dashboard, the JSON API and the metrics."""

from fastapi import FastAPI

from ci_resolver.server.site import Site


def add_web(app: FastAPI, site: Site) -> None:
    app.state.site = site
