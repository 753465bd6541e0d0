import gc
import sys


def main() -> None:
    # A run is short and makes few cycles, and collecting during imports costs a quarter of the start-up.
    gc.set_threshold(200_000, 50, 100)
    from incidentmind.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()  # nor is a last collection on the way out worth its time
    sys.exit(status)


if __name__ == "__main__":
    main()
