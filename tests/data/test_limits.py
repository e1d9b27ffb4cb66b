"""Input past a limit is refused before it is built, so each of these runs in far less memory than it describes."""

import io
import json
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from support.needs import need
from support.studies import command

from ai_scientist_nb.data.tables import read_table

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 1024**3,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
from pathlib import Path
from ai_scientist_nb.data.tables import read_tables
from ai_scientist_nb.errors import BadInput
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        read_tables([path])
    except BadInput as error:
        print(error)
"""


def write_giants(folder):
    zeros = pa.table({"a": np.zeros(10_000_000)})
    compressed = pa.ipc.IpcWriteOptions(compression="zstd")
    with (
        pyarrow.parquet.ParquetWriter(folder / "tall.parquet", zeros.schema) as parquet,
        pa.ipc.new_file(folder / "tall.feather", zeros.schema, options=compressed) as feather,
    ):
        for _ in range(6):
            parquet.write_table(zeros)
            feather.write_table(zeros)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(folder / "far.xlsx")
    (folder / "wide.json").write_text(json.dumps([{f"k{n}": 1} for n in range(60_000)]))
    (folder / "sparse.jsonl").write_text("\n".join(json.dumps({f"k{n % 15_000}": 1}) for n in range(100_000)))
    (folder / "ragged.csv").write_text(",".join(f"c{n}" for n in range(15_000)) + "\n" + "1,2\n" * 300_000)
    (folder / "tall.csv").write_text("a\n" + "1\n" * 51_000_000)
    with zipfile.ZipFile(folder / "many.zip", "w") as archive:
        for number in range(20_001):
            archive.writestr(f"{number}.csv", "a\n1\n")


@pytest.mark.heavy
def test_tables_past_a_limit_are_refused_under_caps_on_memory_and_time(tmp_path):
    need(sys.platform == "linux", "the caps need Linux")
    write_giants(tmp_path)
    done = command(
        "python", "-c", CAPPED, tmp_path, env={"OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    )
    assert done.returncode == 0, done.output
    refused = [line.split()[0] for line in done.stdout.splitlines() if "limit" in line]
    assert refused == sorted(path.name for path in tmp_path.iterdir())


def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(inner))
    monkeypatch.chdir(inner)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("p1.csv", "../../p2.csv", f"{tmp_path}/p3.csv"):
            archive.writestr(zipfile.ZipInfo(name), "a,b\n1,2\n")
    (inner / "data.zip").write_bytes(packed.getvalue())
    assert len(read_table(inner / "data.zip").frame) >= 2
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["data.zip"]
