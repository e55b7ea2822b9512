"""The web side alone, as an app and on a loopback port."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from ci_resolver.server.site import Site
from ci_resolver.server.web import add_web
from ci_resolver.settings.schema import Settings


def app_on(engine, settings=None, **options):
    app = FastAPI(openapi_url=None)
    add_web(app, Site(engine, settings or Settings(), **options))
    return app


@contextmanager
def served(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
