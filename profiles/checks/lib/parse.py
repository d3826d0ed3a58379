"""Reads a JSON list of files from stdin, and prints the first fault of each as JSON, or null. It runs none of them."""

import csv
import json
import os
import sys


class Fault(Exception):
    """Its arguments are a line number and a message."""


def python(file):
    with open(file, "rb") as source:
        try:
            compile(source.read(), file, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise Fault(error.lineno, error.msg)


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def json_value(text, first_line):
    try:
        json.loads(text, parse_constant=refuse_constant)
    except ValueError as error:
        raise Fault(first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", str(error)))


def json_lines(file):
    with open(file, encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                json_value(line.rstrip(), number)


def json_file(file):
    with open(file, encoding="utf-8-sig") as source:
        try:
            json_value(source.read(), 1)
        except Fault as fault:
            if fault.args[1] != "Extra data":
                raise
            json_lines(file)  # Spark and BigQuery give JSON Lines the ending .json.


def table(file):
    # Delimiters and quotes are ASCII, so the encoding need not be known.
    with open(file, encoding="utf-8-sig", errors="replace", newline="") as source:
        tabs = file.endswith(".tsv")
        delimiter = "\t" if tabs else max(",;\t|", key=source.readline().count)
        source.seek(0)
        rows = csv.reader(source, delimiter=delimiter, strict=not tabs)
        width = None
        try:
            for row in filter(None, rows):
                width = width or len(row)
                if len(row) != width:
                    raise Fault(rows.line_num, f"{len(row)} fields, where the first row has {width}")
        except csv.Error as error:
            raise Fault(rows.line_num, str(error))


PARSERS = {".py": python, ".json": json_file, ".jsonl": json_lines, ".ndjson": json_lines, ".csv": table, ".tsv": table}


def first_fault(file):
    with open(file, "rb") as source:
        if source.read(64).startswith(b"version https://git-lfs"):
            return None
    try:
        PARSERS[os.path.splitext(file)[1]](file)
    except Fault as fault:
        return {"line": fault.args[0], "message": fault.args[1]}
    except ValueError as error:
        return {"message": str(error)}
    return None


csv.field_size_limit(2**31 - 1)
print(json.dumps([first_fault(file) for file in json.load(sys.stdin.buffer)]))
