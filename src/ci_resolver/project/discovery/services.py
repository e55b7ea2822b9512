"""A job's service containers, for which the user may point to servers of their own."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ci_resolver.project.ci.model import Service
from ci_resolver.project.discovery.command_tree import Lack
from ci_resolver.project.machine import Machine


@dataclass(frozen=True)
class _Kind:
    images: str
    port: str
    variables: tuple[str, ...] = ()  # by which its clients find the host and the port


KINDS = {
    "postgres": _Kind(r"postgres|postgis|timescale|pgvector", "5432", ("PGHOST", "PGPORT")),
    "mysql": _Kind(r"mysql|mariadb", "3306", ("MYSQL_HOST", "MYSQL_TCP_PORT")),
    "redis": _Kind(r"redis|valkey", "6379"),
}


def variable_for(kind: str) -> str:
    return f"CI_RESOLVER_{kind.upper()}"


def lack_of(services: Sequence[Service], job_env: Mapping[str, str], machine: Machine) -> Lack | None:
    absent = [service for service in services if _kind(service) not in machine.services]
    if not absent:
        return None
    what = f"needs service containers ({', '.join(service.name for service in absent)})"
    if not all(map(_kind, absent)):
        return Lack(what)
    starts = " and ".join(f"`{_start(service, job_env)}`" for service in absent)
    pointers = " ".join(f"{variable_for(_kind(each))}=127.0.0.1:{_port(each)}" for each in absent)
    return Lack(what, f"Start {starts}, or your own like it, and set `{pointers}`.")


def ports(services: Sequence[Service]) -> dict[str, dict[str, dict[str, str]]]:
    """GitHub's `job.services`."""
    return {each.name: {"ports": {KINDS[_kind(each)].port: _port(each)}} for each in services if _kind(each)}


def pointed(env: Mapping[str, str], services: Sequence[Service], machine: Machine) -> dict[str, str]:
    """The variables, with the user's addresses in place of CI's."""
    env = dict(env)
    for service in (each for each in services if _kind(each) in machine.services):
        host, _, port = machine.services[_kind(service)].rpartition(":")
        theirs, name = _port(service), re.escape(service.name)
        # An address without a port is this service's only if it has its name, or its scheme.
        address = rf"(?:(?<=@)|(?<=//)|^)(?:localhost|127\.0\.0\.1|{name}):{theirs}\b|(?:(?<=@)|(?<=//)){name}(?=/|$)"
        for key, value in env.items():
            if "://" in value and re.match(KINDS[_kind(service)].images, value):
                value = re.sub(r"(?<=[@/])(?:localhost|127\.0\.0\.1)(?=/|$)", f"localhost:{theirs}", value)
            is_host = "HOST" in key.upper() and value == service.name
            is_port = "PORT" in key.upper() and value == theirs
            env[key] = host if is_host else port if is_port else re.sub(address, f"{host}:{port}", value)
        env |= dict(zip(KINDS[_kind(service)].variables, (host, port), strict=False))
    return env


def _kind(service: Service) -> str:
    return next((name for name, kind in KINDS.items() if re.search(kind.images, service.image or service.name)), "")


def _port(service: Service) -> str:
    own = KINDS[_kind(service)].port
    return next((found[1] for each in service.ports if (found := re.fullmatch(rf"(\d+):{own}(?:/tcp)?", each))), own)


def _start(service: Service, job_env: Mapping[str, str]) -> str:
    """GitLab gives a service its job's variables."""
    shared = {
        name: value
        for name, value in job_env.items()
        if re.fullmatch(r"(?:POSTGRES|MYSQL|MARIADB)_(?!HOST$|PORT)\w+", name)
    }
    variables = (word for name, value in {**shared, **service.env}.items() for word in ("-e", f"{name}={value}"))
    port = f"127.0.0.1:{_port(service)}:{KINDS[_kind(service)].port}"
    return shlex.join(["docker", "run", "--rm", "-d", "-p", port, *variables, service.image or service.name])
