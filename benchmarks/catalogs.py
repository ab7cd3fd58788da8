"""Catalogs of any size, made by recombining real listings.

python benchmarks/catalogs.py CATALOG SIZE OUT.jsonl
"""

import gzip
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

PRODUCTS_PER_BRAND = 20


def read_rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_catalog(rows: list[dict], size: int, path: Path) -> None:
    """The real rows come first. New ones bring new brands and model numbers, so the vocabulary keeps growing."""
    random_source, by_category = random.Random(0), defaultdict(list)
    for row in rows:
        by_category[tuple(row["categories"])].append(row)
    names = sorted({word for row in rows for word in (row["store"] or "").split() if word.isalpha() and len(word) > 3})
    brands = [
        random_source.choice(names)[:4] + random_source.choice(names)[-4:].lower()
        for _ in range(size // PRODUCTS_PER_BRAND + 1)
    ]

    def recombine_rows(number: int) -> dict:
        base = random_source.choice(rows)
        other, third = random_source.choices(by_category[tuple(base["categories"])], k=2)
        brand, start, end = random_source.choice(brands), base["title"].split(), other["title"].split()
        model = f" {brand[:2].upper()}{random_source.randrange(10**5)}" * (random_source.random() < 0.3)
        features, price = base["features"][::2] + other["features"][1::2], base["price"]
        return base | {
            "parent_asin": f"R{number}",
            "title": " ".join([brand, *start[1 : len(start) // 2], *end[len(end) // 2 :]]) + model,
            "features": features,
            "details": third["details"],
            "price": round(price * random_source.uniform(0.7, 1.4), 2) if isinstance(price, float) else price,
            "rating_number": third["rating_number"],
            "store": brand,
        }

    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            file.write(json.dumps(rows[number] if number < len(rows) else recombine_rows(number)) + "\n")


if __name__ == "__main__":
    write_catalog(read_rows(Path(sys.argv[1])), int(sys.argv[2]), Path(sys.argv[3]))
