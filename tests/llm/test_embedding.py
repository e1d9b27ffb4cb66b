import os
import subprocess
import sys

import pytest

from ai_scientist_nb.llm import embedding


@pytest.mark.heavy
def test_the_runtime_keeps_no_telemetry(tmp_path):
    folder = embedding.fetch(offline=False)
    code = f"from ai_scientist_nb.llm.embedding import *; Embedder(Path({str(folder)!r}), FOR_COLUMNS).embed(['mass'])"
    subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]}, check=True)
    assert [path for path in tmp_path.rglob("*") if "onnxruntime" in str(path.relative_to(tmp_path))] == []
