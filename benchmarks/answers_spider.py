"""How many of a fixed random 200 of Spider's dev questions the configured model answers rightly.

    COPILOT_PROVIDER=local python -m benchmarks.answers_spider answers.jsonl --data FOLDER

Each question goes through the real loop, on a manifest with no descriptions, glossary or examples.
Each answer is added to the file, so a run that was stopped goes on where it was. The questions are
asked database by database, since a small model reads each schema once. Spider is by Yu et al.,
2018 (CC BY-SA 4.0).
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import django

SEED = 1
SAMPLE = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("answers", type=Path, help="The JSON Lines file of the answers so far.")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("COPILOT_TEST_DATA"),
        help="The folder that holds spider/. Default: COPILOT_TEST_DATA.",
    )
    parser.add_argument("--count", type=int, default=SAMPLE, help="Ask only a random part.")
    options = parser.parse_args()
    if not (options.data and (options.data / "spider" / "dev.jsonl").exists()):
        parser.error("--data or COPILOT_TEST_DATA must name a folder with spider/dev.jsonl.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "DATABASE_URL": f"sqlite:///{folder}/db.sqlite3",
            "VAR_DIR": folder,
            "MCP_TOOLS_ADMIN": "off",
        }
        django.setup()
        ask_the_rest(options.data.resolve(), options.answers, options.count)
    report(read_answers(options.answers))


def read_answers(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def ask_the_rest(data: Path, answers: Path, count: int) -> None:
    from copilot.evaluation.cases import Case
    from copilot.evaluation.runs import Evaluator
    from tests.support import spider

    records = [record for own in spider.questions(data).values() for record in own]
    chosen = random.Random(SEED).sample(records, SAMPLE)
    chosen = sorted(chosen[:count], key=lambda record: record["db_id"])
    answered = {(answer["db_id"], answer["question"]) for answer in read_answers(answers)}
    left = [record for record in chosen if (record["db_id"], record["question"]) not in answered]
    if not left:
        return
    examiner = Evaluator(prepare_reader())
    for place, record in enumerate(left, len(answered) + 1):
        case = Case(question=record["question"], expect="rows", sql=record["query"])
        with spider.spider_database(data, record["db_id"]) as direct:
            # The reference runs on the file itself, so it owes nothing to `query_db`.
            reference = [list(row) for row in direct.execute(case.sql)]
            run = examiner.run(case, reference)
        outcome = {"verdict": run.verdict, "fault": run.fault}
        outcome |= {"is_exact": run.is_exact, "answer": run.text}
        outcome |= {"calls": run.calls, "tokens": run.tokens, "seconds": round(run.seconds, 1)}
        with answers.open("a") as file:
            print(json.dumps(record | outcome), file=file)
        print(f"{place:>3} {run.fault or 'right':<16} {case.question}", file=sys.stderr)


def prepare_reader() -> str:
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from copilot import conf
    from copilot.providers import local

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("reader", is_staff=True)
    if conf.PROVIDER.get() == "local":
        call_command("copilot_download_model", verbosity=0)
        local.warm()
    return user.username


def report(answers: list[dict[str, Any]]) -> None:
    shares = {
        "Right": sum(not answer["fault"] for answer in answers),
        "Right, with no further columns": sum(answer["is_exact"] for answer in answers),
        "Declined": sum(answer["verdict"] == "declined" for answer in answers),
        "Wrong": sum(answer["verdict"] == "wrong" for answer in answers),
    }
    if answers:
        for name, count in shares.items():
            print(f"{name}: {count} of {len(answers)} ({count / len(answers):.1%})")
        print(f"Median: {median(answer['seconds'] for answer in answers):.1f} s")


if __name__ == "__main__":
    main()
