"""The `paddlemate` command: the wizard when no command is given."""

import sys


def _open_wizard(language: str) -> int:
    from paddlemate.gui.preflight import require_display

    require_display()

    from paddlemate.gui.application import run

    return run(language)


def main() -> int:
    try:
        from paddlemate.cli.main import run

        return run(sys.argv[1:], _open_wizard)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
