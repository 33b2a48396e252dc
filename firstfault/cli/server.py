"""Commands that run the app."""

import signal
import threading
import webbrowser
from contextlib import suppress
from typing import Any

import click

from core.errors import BadInput, CouldNotFinish
from core.security import outbound
from firstfault.cli.shared import say
from firstfault.startup import prepare, without_garbage_collection

DEFAULT_PORT = 8000
LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Every request is taken to have come over TLS, unless the proxy says otherwise. Whoever forges
# that header only changes whether they themselves are redirected.
BEHIND_TLS: dict[str, Any] = {
    "url_scheme": "https",
    "trusted_proxy": "*",
    "trusted_proxy_headers": "x-forwarded-proto",
}
WEB_THREADS = 8


@click.command()
@click.option("--demo", is_flag=True, help="Load the demo project first.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8000, or a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
def serve(demo: bool, host: str, port: int | None, no_browser: bool) -> None:
    """Start the app and print a sign-in link."""
    prepare()
    from django.conf import settings

    from core.accounts.users import local_owner, new_sign_in_path
    from firstfault.tuning import tune_for_threads
    from firstfault.worker import stop_process

    tune_for_threads()
    is_shared = bool(settings.PUBLIC_URL) or host not in LOOPBACK
    if is_shared and settings.DEBUG:
        raise BadInput("FIRSTFAULT_DEBUG shows settings to anybody. Unset it to serve others.")
    limits_hosts = is_shared or bool(settings.REDIS_URL)  # as its workers do
    if limits_hosts:
        outbound.mark_as_shared()
    if demo:  # before the worker starts, which would wait for its one long transaction
        from firstfault.demo import load_demos

        load_demos(local_owner())
    with without_garbage_collection():
        server = _listen(host, port)
    bound_port = getattr(server, "effective_port", None) or server.effective_listen[0][1]
    address = settings.PUBLIC_URL or f"http://{_host_in_link(host)}:{bound_port}"
    (settings.HOME / "address").write_text(address, encoding="utf-8")  # for `login`

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    say(f"Firstfault is running, with its data in {settings.HOME}. Stop it with Ctrl+C.")
    if host not in LOOPBACK and not settings.IS_BEHIND_TLS:
        say("Others can reach it without TLS. Put it behind a proxy, and set FIRSTFAULT_URL.")
    if limits_hosts:
        _say_allowed_hosts()
    link = address
    if is_shared and local_owner().has_usable_password():  # a server's log is no place for a key
        say("Sign in here, or get a link from `firstfault login`:")
    else:
        say("This link signs you in, once:")
        link += new_sign_in_path(local_owner())
    with suppress(KeyboardInterrupt):
        click.echo(link)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()
    stop_process()


def _host_in_link(host: str) -> str:
    """Return the host by which a browser on this machine reaches the one listened on."""
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1"
    is_ipv6 = ":" in host
    return f"[{host}]" if is_ipv6 else host


def _say_allowed_hosts() -> None:
    say(f"Hosts that it may contact: {outbound.allowed_hosts()} (set by {outbound.SETTING}).")


def _listen(host: str, port: int | None) -> Any:
    """Start the embedded worker, and return a web server that is bound but not yet running."""
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from waitress.channel import HTTPChannel
    from waitress.server import create_server

    from firstfault.api.request_sizes import LARGEST_UPLOAD, SizedParser
    from firstfault.worker import start_embedded_worker

    application = get_wsgi_application()
    start_embedded_worker(adopt=True)
    HTTPChannel.parser_class = SizedParser
    for candidate in [DEFAULT_PORT, 0] if port is None else [port]:
        try:
            return create_server(
                application,
                host=host,
                port=candidate,
                threads=WEB_THREADS,
                max_request_body_size=LARGEST_UPLOAD,
                **(BEHIND_TLS if settings.IS_BEHIND_TLS else {}),
            )
        except (OSError, ValueError) as error:
            problem = error
    raise CouldNotFinish(
        f"Cannot listen on {host}:{port} ({problem}). Try another --port or --host."
    )


@click.command()
def login() -> None:
    """Print a new one-time sign-in link for the owner."""
    prepare()
    from django.conf import settings

    from core.accounts.users import local_owner, new_sign_in_path

    last = settings.HOME / "address"
    served = last.read_text("utf-8") if last.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    click.echo((settings.PUBLIC_URL or served) + new_sign_in_path(local_owner()))


@click.command()
def worker() -> None:
    """Run jobs from Redis, for a team's server."""
    prepare()
    from django.conf import settings

    from firstfault.worker import run_worker

    if not settings.REDIS_URL:
        raise BadInput(
            "A separate worker needs FIRSTFAULT_REDIS_URL. Without Redis, `firstfault serve` and "
            "each command run their own jobs."
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    say(f"Working on {settings.CONCURRENCY} threads. Stop with Ctrl+C.")
    outbound.mark_as_shared()
    _say_allowed_hosts()
    run_worker()
