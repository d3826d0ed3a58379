import csv
from collections import Counter
from pathlib import Path

COUNTRIES = Path(__file__).parent / "seeds" / "countries.csv"


def revenue_by_country(orders):
    """Sums cents by country. An order that is delivered twice counts once."""
    with COUNTRIES.open(encoding="utf-8", newline="") as rows:
        names = {row["code"]: row["name"] for row in csv.DictReader(rows)}
    totals = Counter()
    for order in {order["id"]: order for order in orders}.values():
        totals[names[order["country"]]] += order["cents"]
    return dict(totals)
