import argparse
import csv
import sys

parser = argparse.ArgumentParser()
parser.add_argument("file")
parser.add_argument("--out")
options = parser.parse_args()

totals = {}
try:
    with open(options.file, newline="") as file:
        for row in csv.DictReader(file):
            totals[row["item"]] = totals.get(row["item"], 0) + int(row["count"]) * float(row["price"])
except FileNotFoundError:
    print("There is no file called", options.file)
    sys.exit(1)

rows = [(item, f"{total:.2f}") for item, total in sorted(totals.items())]
if options.out:
    with open(options.out, "w", newline="") as file:
        csv.writer(file).writerows([("item", "total"), *rows])
else:
    for row in rows:
        print(*row)
