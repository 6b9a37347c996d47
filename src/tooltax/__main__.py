"""The program. It imports nothing before it can answer Ctrl-C."""

import gc
import sys


def main() -> None:
    gc.set_threshold(100_000)  # Scanning definitions for cycles took a third of a large run.
    try:
        from tooltax.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Python would collect once more on its way out.


if __name__ == "__main__":
    main()
