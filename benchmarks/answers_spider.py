"""How many of a fixed random 200 of Spider's dev questions the configured model answers rightly.

    COPILOT_PROVIDER=local python -m benchmarks.answers_spider [--output FILE]

Each question goes through the real loop, on a manifest with no descriptions, glossary or examples.
Spider is by Yu et al., 2018; COPILOT_TEST_DATA names the folder that holds `spider/`.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from itertools import groupby
from pathlib import Path

import django

SEED = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--file", default="dev.jsonl", help="Tune on train_chinook_store.jsonl.")
    parser.add_argument("--output", type=Path, help="Write every answer here, as JSON.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "DATABASE_URL": f"sqlite:///{folder}/db.sqlite3",
            "VAR_DIR": folder,
            "MCP_TOOLS_ADMIN": "off",
        }
        django.setup()
        measure(options)


def measure(options: argparse.Namespace) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from copilot.evaluation.cases import Case
    from copilot.evaluation.report import as_table, summarise
    from copilot.evaluation.runs import Examiner
    from copilot.providers import conf, local
    from mcp_tools import Caller
    from tests.support import spider

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("reader")
    if conf.PROVIDER.get() == "local":
        call_command("copilot_download_model", verbosity=0)
        local.warm(Caller(user))

    data = Path(os.environ.get("COPILOT_TEST_DATA") or "../shared/data").resolve()
    records = [record for own in spider.questions(data, options.file).values() for record in own]
    chosen = sorted(random.Random(SEED).sample(range(len(records)), options.count))
    runs = []
    for name, numbers in groupby(chosen, lambda number: records[number]["db_id"]):
        with spider.spider_database(data, name) as direct:
            for number in numbers:
                question, sql = records[number]["question"], records[number]["query"]
                case = Case(question=question, expect="rows", sql=sql, kind=name, line=number)
                # The reference runs on the file itself, so it owes nothing to `query_db`.
                reference = [list(row) for row in direct.execute(sql)]
                runs.append(run := Examiner(user.username).run(case, reference))
                print(f"{len(runs):>3} {run.fault or 'right':<16} {question}", file=sys.stderr)

    summary = summarise(runs)
    print(as_table(summary))
    print(f"Right with no extra columns: {summary['right_with_no_extra_columns']}/{len(runs)}")
    if options.output:
        options.output.write_text(json.dumps(summary, indent=2))


if __name__ == "__main__":
    main()
