"""What kind of file a path names."""

from pathlib import Path
from typing import Literal

from semdb.errors import Error, unknown

Kind = Literal["delimited", "workbook", "json", "parquet", "sqlite", "duckdb"]

DUCKDB_SUFFIXES = (".duckdb", ".db", ".ddb")
_DATABASE_SUFFIXES = (*DUCKDB_SUFFIXES, ".sqlite", ".sqlite3", ".db3")
_BY_SUFFIX: dict[str, Kind] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}
_KINDS = "CSV, TSV, Excel, Parquet, JSON, SQLite or DuckDB"


def kind_of(path: Path) -> Kind:
    if not path.exists():
        neighbours = [file.name for file in path.parent.glob("*")]
        raise unknown(f"file in {path.parent.absolute()} called", path.name, neighbours)
    if kind := _BY_SUFFIX.get(path.suffix.lower()) or database_kind(path):
        return kind
    raise Error(
        f"{path} is not a {_KINDS} file. If it is one of the first five, give it the usual ending, "
        "such as .csv."
    )


def check_database_name(path: Path) -> None:
    """Under the ending of another kind, a DuckDB file would not be opened as one."""
    if path.suffix.lower() not in DUCKDB_SUFFIXES:
        raise Error(
            f"A new database is a DuckDB file, so its name must end in .duckdb, which {path} does "
            "not. For another format, use SQL's COPY TO."
        )


def database_kind(path: Path) -> Kind | None:
    """Both databases go by `.db`, so their first bytes decide."""
    try:
        with path.open("rb") as file:
            magic = file.read(16)
    except OSError as error:
        raise Error(f"{path} cannot be read: {error.strerror}.") from None
    return (
        "sqlite" if magic == b"SQLite format 3\0" else "duckdb" if magic[8:12] == b"DUCK" else None
    )


def table_files(folder: Path) -> list[Path]:
    """The files of a folder that hold tables. There a `.txt` is more likely a note."""

    def holds_tables(path: Path) -> bool:
        suffix = path.suffix.lower()
        if not path.is_file() or path.name.startswith((".", "~$")) or suffix == ".txt":
            return False
        return suffix in _BY_SUFFIX or (suffix in _DATABASE_SUFFIXES and bool(database_kind(path)))

    if files := sorted(filter(holds_tables, folder.glob("*"))):
        return files
    raise Error(f"{folder} holds no {_KINDS} file. Folders inside it are not searched.")
