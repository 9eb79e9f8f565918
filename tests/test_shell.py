import csv
import json
import os
import pty
import subprocess

import pyarrow.parquet as pq
import pytest

import fonds
from fonds.cli.options import Format
from fonds.cli.shell import Shell
from fonds.lake.sql import NAMES
from tests.support import FONDS, run


def test_a_script_keeps_its_temporary_tables_and_stops_at_an_error(demo):
    script = (
        "CREATE TEMP TABLE t AS FROM sheets;\nSELECT 'é;\n' AS a, -- b;\n count(*) AS n FROM t; SELECT nope;\nSELECT 9;"
    )
    result = run("sql", "--lake", demo.url, "--format", "csv", input=script)
    assert result.stdout == 'a,n\n"é;\n",3\n' and result.returncode == 2 and "nope" in result.stderr


def test_the_shell_goes_on_after_an_error(demo):
    ours, theirs = pty.openpty()
    options = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([FONDS, "sql", "--lake", demo.url], **options) as shell:
        os.write(ours, b"FROM nope;\n.schema sheets\n.format json\nSELECT count(*) AS n\nFROM sheets;\n.quit\n")
        said = shell.communicate(timeout=60)[0]
    assert shell.returncode == 0 and all(text in said for text in ("fonds> ", "The tables are", "township", '{"n": 3}'))


def test_a_stream_has_what_a_query_has(demo):
    with demo.connect() as session:
        for name in NAMES:
            query = f"SELECT count(*), bit_xor(hash(whole::TEXT)) FROM {name} AS whole"
            assert session.stream(query).read_all() == demo.sql(query), name


def test_answers_stream_to_files_that_are_whole_or_absent(demo, tmp_path):
    def save(query, name):
        with demo.connect() as session:
            Shell(session, Format.table, tmp_path / name).answer(query)
        return tmp_path / name

    assert pq.read_table(save("FROM cells ORDER BY cell_id", "a.parquet"))["reading"].to_pylist() == (
        demo.sql("SELECT reading FROM cells ORDER BY cell_id")["reading"].to_pylist()
    )
    many = "SELECT range AS n, '=1+1' AS text FROM range(70000)"
    rows = list(csv.reader(save(many, "a.csv").read_text().splitlines()))
    assert (len(rows), rows[-1]) == (70001, ["69999", "'=1+1"])
    assert json.loads(save(many, "a.jsonl").read_text().splitlines()[0]) == {"n": 0, "text": "=1+1"}
    late = "SELECT CASE WHEN range < 3000000 THEN range ELSE error('late') END FROM range(4000000)"
    for query, name, said in ((late, "b.parquet", "late"), (many, "b.txt", ".parquet"), (many, "a.csv/b.csv", "a.csv")):
        with pytest.raises(fonds.BadInputError, match=said):
            save(query, name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.jsonl", "a.parquet"]
