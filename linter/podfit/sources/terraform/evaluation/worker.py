"""The child process that runs tfparse: a program on each line in, its result on each line out, blank if refused.

Run as a script, with a scratch folder and the seconds that one program may take.
"""

import json
import signal
import sys
from pathlib import Path

import tfparse


def main(folder: Path, seconds: int) -> None:
    # The parent keeps the time limit; the alarm is for when the parent has been killed.
    alarm = getattr(signal, "alarm", lambda seconds: None)
    for line in sys.stdin:
        alarm(seconds + 1)
        (folder / "main.tf").write_bytes(json.loads(line).encode())
        try:
            parsed = tfparse.load_from_path(str(folder), stop_on_hcl_error=True, allow_downloads=False)
            print(json.dumps(parsed["terraform"][0]["result"]), flush=True)
        except tfparse.ParseError:
            print(flush=True)
        alarm(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
