"""Writes the reference pages of docs/ from the program's own declarations: reference.py WEFT [FOLDER]"""
import csv
import json
import re
import subprocess
import sys
from pathlib import Path

NOTICE = "<!-- Made by `make docs`. Change the declarations in src/, not this page. -->\n"
FINDINGS = """# Findings

`weft report` shows the five findings that would give back the most time. [How the cause is found](diagnosis.md)
gives the method, and how to add rules of your own in SQL. All findings are rows of the `finding` table:

```sh
weft report examples/net10-workstation.nettrace.gz --format csv
```

A share is of the critical path, or else of the process's run. It must also come to 20 ms, or to 2% of a trace
shorter than a second. Where events were lost, figures read "at least".

| rule | cause | severity | means | made when | time at stake |
| --- | --- | --- | --- | --- | --- |
{rules}

A rule about the critical path gives `info` where its time is
[too little to be a problem](diagnosis.md#warnings-and-a-healthy-run).
Of two findings about the same time, only the one that tells more is kept. Those about a process that holds nothing up
rank after all others, as do these rules: {last}.

## Adding a rule

Define a `Rule` in a file of `src/diagnosis/rules/`, add its line to `src/diagnosis/rules.h`, and run `make docs`. Its
`find` function gives each finding its culprit, time at stake, evidence and the command that digs further
(`src/diagnosis/rule.h`). The message is made from those by the rule's `sentence` (`src/diagnosis/sentence.h`).
"""


def output(weft: str, *words: str) -> str:
    return subprocess.run([weft, *words], check=True, capture_output=True, text=True).stdout


def tables_page(weft: str) -> str:
    schema = json.loads(output(weft, "tables", "--format", "json"))
    lines = [NOTICE, "# Tables\n",
             "What `weft query` can read. Times are nanoseconds on the first source's clock. What was not recorded is "
             "NULL,\nand a table that the trace has nothing for is empty."]
    for table in schema["tables"]:
        lines += [f"\n## {table['name']}\n", table["help"], "\n| column | type | meaning |\n| --- | --- | --- |"]
        for column in schema["columns"]:
            if column["table"] == table["name"]:
                kind = column["references"] and f"id in `{column['references']}`" or column["unit"] or column["type"]
                lines.append(f"| `{column['name']}` | {kind} | {column['help']} |")
    lines += ["\n## Functions\n", "| function | gives |\n| --- | --- |"]
    lines += [f"| `{row['name']}({row['arguments']})` | {row['help']} |" for row in schema["functions"]]
    return "\n".join(lines) + "\n"


def commands_page(weft: str) -> str:
    overview = output(weft, "--help")
    lines = [NOTICE, "# Commands\n", f"```text\n{overview}```"]
    for name in re.findall(r"^  ([a-z]+)  +[A-Z]", overview, re.M):
        own = output(weft, name, "--help").partition("\nShared options")[0]
        lines += [f"\n## {name}\n", f"```text\n{own}```"]
    return "\n".join(lines) + "\n"


def findings_page(weft: str) -> str:
    with open(Path(weft).parent / "manual/rules.tsv", encoding="utf-8") as listed:  # the build writes it
        rules = list(csv.DictReader(listed, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = ["| `{name}` | {cause} | {severity} | {help} | {threshold} | {stake} |".format(**rule) for rule in rules]
    last = [f"`{rule['name']}`" for rule in rules if rule["ranks_last"] == "1"]
    return NOTICE + "\n" + FINDINGS.format(rules="\n".join(rows), last=", ".join(last))


def main(weft: str, folder: str = str(Path(__file__).resolve().parent.parent / "docs")) -> None:
    Path(folder, "tables.md").write_text(tables_page(weft))
    Path(folder, "commands.md").write_text(commands_page(weft))
    Path(folder, "findings.md").write_text(findings_page(weft))


if __name__ == "__main__":
    main(*sys.argv[1:])
