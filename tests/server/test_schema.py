import subprocess
import sys

import pytest
from server.running import ADMIN_KEY, running


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(shop, tmp_path):
    with running(shop.path) as server:
        command = [
            *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
            *("run", f"http://127.0.0.1:{server.port}/openapi.json", "--header", f"Authorization: Bearer {ADMIN_KEY}"),
            *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "examples,coverage,fuzzing"),
            *("--max-examples", "40", "--seed", "0", "--suppress-health-check", "all", "--no-color"),
            *("--exclude-name", "POST /v1/admin/build"),  # it takes no input, and starts a process
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr + server.log.read_text()
    assert "Traceback" not in server.log.read_text()
