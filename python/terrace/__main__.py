"""The `terrace` command."""

import shutil
import signal
import sys
import sysconfig
from pathlib import Path

from terrace import _native


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    script = Path(sys.argv[0]).resolve()
    if script.suffix == ".py":
        installed = shutil.which("terrace", path=sysconfig.get_path("scripts"))
        script = Path(installed or "terrace")
    sys.exit(_native.main(script, sys.argv))


if __name__ == "__main__":
    main()
