"""The witness reads the environment itself, which must not set off its own watch."""

import subprocess
import sys

SCRIPT = """
import os
from jostle.episode.witness import Witness

witness = Witness()
witness.start()
os.environ.get("GAIN")
print(sorted(witness.variables))
"""


def test_code_in_a_hidden_folder_can_read_a_variable(tmp_path):
    script = tmp_path / ".mine" / "policy.py"
    script.parent.mkdir()
    script.write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.stdout.strip() == "['GAIN']", done.stderr[-500:]
