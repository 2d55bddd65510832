"""`laintas`: choose what to run, and import only that."""

import os
import sys

from laintas.core.protocol.errors import Failure

SUBCOMMANDS = os.path.join(os.path.dirname(__file__), "cli", "subcommands")


def run(argv: list[str]) -> int:
    name = argv[0] if argv else ""
    if name.isalpha() and os.path.exists(f"{SUBCOMMANDS}/{name}.py"):
        status: int = __import__(f"laintas.app.cli.subcommands.{name}", fromlist=["main"]).main(argv[1:])
        return status
    from laintas.app.cli import arguments

    return arguments.run(argv)


def main() -> None:
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except Failure as failure:
        from laintas.app.cli.output import diagnose

        diagnose(f"laintas: {failure}")
        status = failure.code
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)


if __name__ == "__main__":
    main()
