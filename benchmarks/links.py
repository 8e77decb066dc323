"""Recall and precision of the links discovered in four sample databases, as plain CSV folders.

    python benchmarks/links.py DATA

DATA/tables holds chinook, northwind, sakila and adventureworks. The real links are those in each
folder's SOURCE.md. A link from an empty column cannot be found from data, and is counted as missed.
"""

import re
import sys
import time
from pathlib import Path

from semdb.tables.discovery import discover
from semdb.tables.schema import Schema
from semdb.tables.sources import load, open_source

Links = set[tuple[str, str]]
"""Each is `table.column` and the parent table."""

MIN_RECALL, MIN_PRECISION = 0.9, 0.95

# Its SOURCE.md gives them in prose.
ADVENTUREWORKS = {
    "Department": ["EmployeeDepartmentHistory.DepartmentID"],
    "Employee": [
        "EmployeeDepartmentHistory.BusinessEntityID",
        "EmployeePayHistory.BusinessEntityID",
        "PurchaseOrderHeader.EmployeeID",
    ],
    "Location": ["ProductInventory.LocationID"],
    "Product": [
        "BillOfMaterials.ComponentID",
        "BillOfMaterials.ProductAssemblyID",
        "ProductInventory.ProductID",
        "ProductVendor.ProductID",
        "PurchaseOrderDetail.ProductID",
    ],
    "ProductCategory": ["ProductSubcategory.ProductCategoryID"],
    "ProductModel": ["Product.ProductModelID"],
    "ProductSubcategory": ["Product.ProductSubcategoryID"],
    "PurchaseOrderHeader": ["PurchaseOrderDetail.PurchaseOrderID"],
    "Shift": ["EmployeeDepartmentHistory.ShiftID"],
    "ShipMethod": ["PurchaseOrderHeader.ShipMethodID"],
    "Vendor": ["ProductVendor.BusinessEntityID", "PurchaseOrderHeader.VendorID"],
}


def listed(folder: Path, schema: Schema) -> Links:
    """From lines such as `- Album: PK (AlbumId); FK ArtistId -> Artist.ArtistId`."""
    lines = re.findall(r"- (\w+): PK (.*)", (folder / "SOURCE.md").read_text())
    return {
        (f"{table}.{column}", parent)
        for table, rest in lines
        for column, parent in re.findall(r"(\w+) -> (\w+)\.", rest)
    }


def by_convention(folder: Path, schema: Schema) -> Links:
    """Each `X_id` points to the table X."""
    return {
        (f"{table.name}.{column.name}", parent.name)
        for table in schema.tables
        for column in table.columns
        for parent in schema.tables
        if parent is not table and f"_{column.name}".endswith(f"_{parent.name}_id")
    }


def transcribed(folder: Path, schema: Schema) -> Links:
    return {(child, parent) for parent, children in ADVENTUREWORKS.items() for child in children}


TRUTHS = {
    "chinook": listed,
    "northwind": listed,
    "sakila": by_convention,
    "adventureworks": transcribed,
}


def measure(folder: Path) -> bool:
    """Prints a database's line, and says whether it meets the targets."""
    connection = open_source(None).connection
    with connection.writing():
        load(connection, folder)
    with connection.reading():
        start = time.perf_counter()
        schema = discover(connection)
        seconds = time.perf_counter() - start
    real = TRUTHS[folder.name](folder, schema)
    found = {(f"{link.table}.{'+'.join(link.columns)}", link.parent) for link in schema.links}
    recall, precision = len(real & found) / len(real), len(real & found) / max(len(found), 1)
    print(
        f"{folder.name:16}{len(real):5}{len(found):7}{recall:8.1%}{precision:11.1%}{seconds:9.2f}"
    )
    for verdict, links in (("missed", real - found), ("false", found - real)):
        for child, parent in sorted(links):
            print(f"  {verdict}: {child} -> {parent}")
    return recall >= MIN_RECALL and precision >= MIN_PRECISION


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"{'database':16} real  found  recall  precision  seconds")
    met = [measure(Path(sys.argv[1]) / "tables" / name) for name in TRUTHS]
    sys.exit(not all(met))
