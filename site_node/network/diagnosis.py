"""Why the coordinator cannot be reached. gRPC says little, so this retraces its steps."""

import os
import re
import socket
import ssl
from base64 import b64encode
from datetime import UTC, datetime
from http.client import HTTPConnection, HTTPException
from typing import cast
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from cryptography.hazmat.primitives.serialization import Encoding

from federation.errors import PartyLostError
from federation.members.identity import TLS_NAME
from federation.node.home import Membership
from federation.node.roster_file import is_loopback
from federation.transport import COORDINATOR
from site_node.network.connection import UnreachedError

_SECONDS = 5.0
_PROXY_VARIABLES = ("grpc_proxy", "https_proxy", "http_proxy")
_EXEMPTIONS = ("no_grpc_proxy", "no_proxy")
_NOT_ACCEPTED = (
    "it is the right coordinator, but it does not accept this site's card; "
    "ask its operator to run 'fedmine coordinator add' with it, then join the new roster"
)
_REFUSALS = {
    "403": "the proxy forbids it; ask its operator to allow CONNECT to that host and port",
    "407": "the proxy wants a user and password; set proxy to http://USER:PASSWORD@HOST:PORT",
}


def diagnose(membership: Membership, error: PartyLostError) -> PartyLostError:
    details = error.details if isinstance(error, UnreachedError) else error.problem
    proxy, way = _proxy_of(membership)
    if refusal := re.search(r"HTTP proxy returned response code (\d+)", details):
        problem = _REFUSALS.get(refusal[1], "the proxy cannot reach it; check the address")
    else:
        problem = _expired(membership) or _retrace(membership, proxy)
        if problem == _NOT_ACCEPTED and "deadline exceeded" in details.lower():
            problem = "it is the right coordinator, but it is too busy to answer; try again later"
    return PartyLostError(
        COORDINATOR, f"cannot be reached at {membership.address}{way}: {problem} (gRPC: {details})"
    )


def _proxy_of(membership: Membership) -> tuple[str | None, str]:
    """The one that gRPC dials, and words for it that show no password."""
    if is_loopback(membership.address) and not membership.proxy:
        return None, ""
    exempt = next((os.environ[name] for name in _EXEMPTIONS if name in os.environ), "")
    if proxy_bypass_environment(membership.address, {"no": exempt}):
        return None, ""
    if membership.proxy:
        return membership.proxy, " through the proxy in site.toml"
    for name in _PROXY_VARIABLES:
        if os.environ.get(name):
            return os.environ[name], f" through the proxy in ${name}"
    return None, ""


def _expired(membership: Membership) -> str | None:
    now = datetime.now(UTC)
    for name in (membership.identity.name, COORDINATOR):
        card = membership.roster.cards[name]
        if card.has_expired:
            return f"the card of {name} expired on {card.expires:%Y-%m-%d}; rotate its key"
        if card.certificate.not_valid_before_utc > now:
            return f"the card of {name} was made in this machine's future; check the clocks"
    return None


def _retrace(membership: Membership, proxy: str | None) -> str:
    host, _, port = membership.address.rpartition(":")
    if proxy:
        try:
            return _judge(membership, _tunnel(proxy, host, int(port)))
        except (OSError, ValueError, HTTPException):
            return "the proxy opens no tunnel; check its address, and that it runs"
    try:
        plain = socket.create_connection((host.strip("[]"), int(port)), _SECONDS)
    except (socket.gaierror, UnicodeError):
        return f"the name {host} does not resolve; check its spelling and this machine's DNS"
    except ConnectionRefusedError:
        return (
            "nothing listens there; check the port, and that 'fedmine coordinator run' is running"
        )
    except OSError as error:
        return f"no answer ({error.strerror or error}); a firewall may block port {port}"
    return _judge(membership, plain)


def _tunnel(proxy: str, host: str, port: int) -> socket.socket:
    url = urlsplit(proxy)
    user = b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    connection = HTTPConnection(url.hostname or "", url.port, _SECONDS)
    headers = {"Proxy-Authorization": f"Basic {user}"} if url.username else {}
    connection.set_tunnel(host, port, headers)
    connection.connect()
    return cast(socket.socket, connection.sock)


def _judge(membership: Membership, plain: socket.socket) -> str:
    with plain:
        try:
            shown = _certificate_at(plain)
        except OSError:
            return (
                "something takes the connection but does not complete TLS; check the port, "
                "and that any proxy passes TCP on to a running coordinator"
            )
    if shown != membership.roster.cards[COORDINATOR].certificate.public_bytes(Encoding.DER):
        return (
            "the server there does not have the coordinator's card from the pinned roster; "
            "the key was rotated (join the new roster), or a proxy opens TLS (have it pass TCP on)"
        )
    return _NOT_ACCEPTED


def _certificate_at(plain: socket.socket) -> bytes | None:
    """Only looks at the certificate, which the caller compares with the pinned one."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    with context.wrap_socket(plain, server_hostname=TLS_NAME) as tls:
        return tls.getpeercert(binary_form=True)
