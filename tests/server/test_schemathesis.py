"""Generated requests, valid and not, against a real server and its own OpenAPI document."""

import os
import subprocess
import sys

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "25")
CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance,status_code_conformance,ignored_auth"
DELETE_OVERRIDE = '[[operations]]\ninclude-operation-id = "delete_conversation"\nparameters = { "path.id" = "other" }\n'


def test_no_request_gets_a_5xx_or_an_undocumented_response(start_server, tmp_path):
    client = start_server(rate_limit=0, max_turns=1000, panel=True)
    id_ = client.start_conversation()
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{id_}"\n{DELETE_OVERRIDE}')
    phases = "coverage,fuzzing" if "SCHEMATHESIS_EXAMPLES" in os.environ else "fuzzing"
    command = [sys.executable, "-m", "schemathesis.cli", "run", str(client.base_url.join("/openapi.json"))]
    command += ["--checks", CHECKS, "--max-examples", EXAMPLES, "--seed", "0", "--phases", phases]
    command += ["--suppress-health-check", "all", "-H", f"Authorization: Bearer {client.service.settings.admin_token}"]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert client.service.get_transcript(id_).history, "no generated message reached the engine"
