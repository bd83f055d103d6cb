import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from copilot import conf
from copilot.compact.prompt import opening
from copilot.evaluation.cases import Case, InvalidCaseFile, read_cases
from copilot.evaluation.report import as_table, summarise
from copilot.evaluation.runs import CaseResult, Evaluator
from copilot.evaluation.verified import verified_cases
from copilot.preferences import selection
from copilot.providers import local
from mcp_tools.errors import Refusal


class Command(BaseCommand):
    help = "Ask questions through the real loop, and count the right, declined and wrong answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, nargs="?", help="CSV or JSON Lines.")
        parser.add_argument(
            "--verified", action="store_true", help="Ask the verified questions, and no file's."
        )
        parser.add_argument(
            "--no-examples", action="store_true", help="Show the model no verified question."
        )
        parser.add_argument("--user", default="", help="Who asks, where the file names nobody.")
        parser.add_argument("--tenant", default="")
        parser.add_argument("--time-zone")
        parser.add_argument("--language")
        parser.add_argument("--repeat", type=int, default=1, help="Ask each question this often.")
        parser.add_argument("--encoding", default="utf-8-sig", help="The file's; default UTF-8.")
        parser.add_argument("--json", action="store_true", help="Print JSON instead of the table.")
        parser.add_argument("--output", type=Path, help="Write the JSON to this file as well.")
        parser.add_argument(
            "--list", action="store_true", help="Only print the file as it is read."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["repeat"] < 1:
            raise CommandError("--repeat must be at least 1.")
        if bool(options["file"]) == options["verified"]:
            raise CommandError("Give either a file of questions or --verified.")
        if options["verified"] and not options["user"]:
            raise CommandError("--verified needs --user, whose rights and rows it uses.")
        output = options["output"]
        if output and (output.is_dir() or not output.parent.is_dir()):
            raise CommandError(f"--output needs a file in a folder that exists, not {output}.")
        examiner = Evaluator(
            options["user"],
            options["tenant"],
            options["time_zone"],
            options["language"],
            verified="none" if options["no_examples"] else "others",
        )
        try:
            if options["verified"]:
                cases = verified_cases(examiner.caller_named(options["user"]))
            else:
                cases = read_cases(options["file"], options["encoding"])
            if options["list"]:
                for case in cases:
                    fields = case.model_dump(exclude={"line"}, exclude_defaults=True)
                    self.stdout.write(json.dumps(fields))
                return
            summary = summarise(self.ask_all(examiner, cases, options["repeat"]))
        except (InvalidCaseFile, Refusal) as error:
            raise CommandError(str(error)) from None
        as_json = json.dumps(summary, indent=2)
        self.stdout.write(as_json if options["json"] else as_table(summary))
        if output:
            output.write_text(f"{as_json}\n", encoding="utf-8")

    def ask_all(self, examiner: Evaluator, cases: list[Case], repeat: int) -> list[CaseResult]:
        if not conf.ENABLED.get():
            raise CommandError(f"{conf.ENABLED.name} is off.")
        # Every reference first, so that a mistake in the file costs no model call.
        references = [examiner.reference(case) for case in cases]
        caller = examiner.caller(cases[0])
        billing = selection.plan_for(caller).billing
        self.note(f"Asking {len(cases)} questions of {billing.provider} {billing.model}.")
        if billing.provider == "local":
            if not (local.is_installed() and local.is_downloaded(billing.model)):
                raise CommandError("The local model is not ready. Run copilot_download_model.")
            local.warm(opening(caller), billing.model)
        runs = []
        for case, reference in list(zip(cases, references, strict=True)) * repeat:
            runs.append(run := examiner.run(case, reference))
            verdict = f"{run.verdict.upper()} ({run.fault})" if run.fault else "right"
            place = f"{len(runs)}/{len(cases) * repeat}"
            self.note(f"{place:>7} {run.seconds:5.1f} s  {verdict}  {case.question!r}")
        return runs

    def note(self, text: str) -> None:
        self.stderr.write(text, style_func=str)
