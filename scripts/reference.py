"""Writes the reference pages of docs/ from the program's own declarations: reference.py WEFT [FOLDER]"""
import json
import re
import subprocess
import sys
from pathlib import Path

NOTICE = "<!-- Made by `make docs`. Change the declarations in src/, not this page. -->\n"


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


def main(weft: str, folder: str = str(Path(__file__).resolve().parent.parent / "docs")) -> None:
    Path(folder, "tables.md").write_text(tables_page(weft))
    Path(folder, "commands.md").write_text(commands_page(weft))


if __name__ == "__main__":
    main(*sys.argv[1:])
