import pytest
from django.conf import settings
from django.utils import timezone

from copilot.evaluation.cases import InvalidCaseFile, read_cases
from copilot.evaluation.runs import Evaluator
from demo.seed import store
from demo.seed.logins import create_logins
from mcp_tools.registry import registry

QUESTIONS = settings.BASE_DIR / "demo" / "questions"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "questions"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(case.question, case.sql) for case in read_cases(path, **options)]

    return read


@pytest.mark.parametrize(
    "content",
    [
        'question,sql\nQuantos são?,"SELECT 1, 2"\n',
        "\ufeffQuestion;SQL;Owner\r\n Quantos são? ;SELECT 1, 2;Ana\r\n;;\r\n",
        '```csv\r\nquestion,sql\r\nQuantos são?,"SELECT 1, 2"\r\n```\r\n',
        "Our questions\t\n\nsql\tquestion\nSELECT 1, 2\tQuantos são?",
        '\n{"question": "Quantos são?", "query": "SELECT 1, 2", "tool": null}\n\n',
    ],
)
def test_a_file_is_read_however_it_was_saved(read, content):
    assert read(content) == [("Quantos são?", "SELECT 1, 2")]


def test_another_encoding_has_to_be_named(read):
    content = "question,sql\nSão?,SELECT 1".encode("cp1252")
    with pytest.raises(InvalidCaseFile, match="--encoding"):
        read(content)
    assert read(content, encoding="cp1252") == [("São?", "SELECT 1")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Our questions", "neither CSV"),
        ('[{"question": "A", "expect": "reply"}]', "is a JSON array"),
        ("question,sql\n", "no questions"),
        ("question,sql\nA,SELECT 1\nB,SELECT 1, 2", "Line 3 has a cell under no heading"),
        ('question,sql\nA,"SELECT 1\nB,SELECT 2', "Line 2 has unbalanced"),
        ("question,sql\nA,", "Line 2: .*give `sql`"),
        ("question,sql,usr\nA,SELECT 1,ana", "Did you mean “user”"),
        ("question,expect\nA,maybe", "Line 2: expect"),
        ('{"question": "A", "expect": "reply"}\n{"question"', "Line 2 is not JSON"),
        ('{"question": "A\\u0000", "expect": "reply"}', "NUL"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, content, message):
    with pytest.raises(InvalidCaseFile, match=message):
        read(content)


def test_the_demos_questions_are_distinct_and_their_references_run(transactional_db):
    create_logins()
    store.fill(0.05, 1, timezone.localdate())
    cases = [*read_cases(QUESTIONS / "tuning.csv"), *read_cases(QUESTIONS / "held_out.csv")]
    examples = {text for m in registry.manifests.values() for text, _sql in m.examples}
    assert len({case.question for case in cases} - examples) == 100
    assert sum(bool(Evaluator().reference(case)) for case in cases) > 50
