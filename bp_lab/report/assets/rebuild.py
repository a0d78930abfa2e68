"""Make the report again, into exported/: python rebuild.py"""

import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> int:
    environment = HERE / ".venv"
    python = environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not (environment / "ready").exists():
        venv.create(environment, with_pip=True, symlinks=sys.platform != "win32")
        if subprocess.call([python, "-m", "pip", "install", "-r", HERE / "requirements.txt"]):
            return 1
        (environment / "ready").touch()
    return subprocess.call([python, "-m", "bp_lab", "report", *sys.argv[1:]], cwd=HERE)


if __name__ == "__main__":
    sys.exit(main())
