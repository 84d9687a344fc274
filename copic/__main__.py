"""The start of the `copic` command."""

import os
import signal


def main() -> None:
    # Ctrl-C inside an import would print a traceback, or become some other error.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from copic.cli import app

    signal.signal(signal.SIGINT, usual)
    app(prog_name="copic")


if __name__ == "__main__":
    main()
