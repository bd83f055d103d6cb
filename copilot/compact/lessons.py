"""The start of every prompt: the rules, and worked examples on a library that no site has.

It is the same for all users and questions, so a model that caches prefixes reads it only once.
"""

import json

from copilot.agent.messages import AssistantMessage, Message, UserMessage

RULES = """\
You turn a user's message into one SQL statement, and reply in JSON.
Write every column as table.column. Never write JOIN: tables are joined for you.
Filter only by what the message asks for. The tables hold only this user's data.
Write dates in words, such as 'today', 'last month', 'next 7 days' or 'march 2024'.
Reply {"missing": "..."} if the tables do not hold what is asked, and {"say": "..."} to small talk.\
"""

BOOK = "book(id, title, genre ['crime', 'poetry'], pages, price, author_id)"
AUTHOR = "author(id, name, nationality)"
MEMBER = "member(id, name, town, joined_on)"
LOAN = "loan(id, state ['out', 'returned'], fee, start_date, end_date, book_id, member_id)"

# The tables, the notes, the message and the reply.
_LESSONS: list[tuple[list[str], str, str, str | dict[str, str]]] = [
    ([BOOK], "", "How many books do I have?", "SELECT COUNT(*) FROM book"),
    (
        [LOAN],
        "loan.state = 'out'",
        "Which of my loans are out?",
        "SELECT * FROM loan WHERE loan.state = 'out'",
    ),
    ([], "", "Hi there", {"say": "Hello! What would you like to know?"}),
    (
        [BOOK, AUTHOR],
        "author.name = 'Ida Voss'",
        "books by voss with over 300 pages",
        "SELECT * FROM book WHERE author.name = 'Ida Voss' AND book.pages > 300",
    ),
    (
        [MEMBER, LOAN],
        "the date is 'last month'",
        "What did members of each town pay in fees last month?",
        "SELECT member.town, SUM(loan.fee) FROM loan WHERE loan.start_date = 'last month' "
        "GROUP BY member.town",
    ),
    ([MEMBER], "", "What is the shoe size of each member?", {"missing": "shoe size"}),
    (
        [BOOK],
        "",
        "What are the 4 longest books?",
        "SELECT book.title, book.pages FROM book ORDER BY book.pages DESC LIMIT 4",
    ),
    (
        [AUTHOR, BOOK],
        "",
        "Which author wrote the fewest books?",
        "SELECT author.name, COUNT(*) FROM book GROUP BY author.name ORDER BY COUNT(*) ASC LIMIT 1",
    ),
    (
        [LOAN, MEMBER],
        "loan.state = 'returned'; member.name = 'Tom Reed'",
        "Set Tom Reed's loan to returned",
        "UPDATE loan SET loan.state = 'returned' WHERE member.name = 'Tom Reed'",
    ),
    (
        [MEMBER, LOAN],
        "",
        "List the members without any loan",
        "SELECT * FROM member WHERE member.id NOT IN (SELECT loan.member_id FROM loan)",
    ),
    (
        [AUTHOR, BOOK],
        "book.title = 'Night Train'",
        "Where is the author of Night Train from?",
        "SELECT author.nationality FROM author WHERE book.title = 'Night Train'",
    ),
    (
        [BOOK, AUTHOR],
        "author.name = 'Ida Voss'",
        "Add the book Low Tide by Ida Voss, at 12.50",
        "INSERT INTO book SET book.title = 'Low Tide', book.price = 12.50, "
        "author.name = 'Ida Voss'",
    ),
    (
        [BOOK],
        "",
        "Which books cost more than the average?",
        "SELECT * FROM book WHERE book.price > (SELECT AVG(book.price) FROM book)",
    ),
    (
        [MEMBER],
        "",
        "List the names and towns of members, newest first",
        "SELECT member.name, member.town FROM member ORDER BY member.joined_on DESC",
    ),
    ([], "", "Who won the election?", {"missing": "elections"}),
    (
        [MEMBER, LOAN],
        "",
        "Show the members with at least 2 loans",
        "SELECT member.name, COUNT(*) FROM loan GROUP BY member.name HAVING COUNT(*) >= 2",
    ),
    (
        [LOAN],
        "the date is '2023'",
        "Average fee by month in 2023",
        "SELECT MONTH(loan.start_date), AVG(loan.fee) FROM loan WHERE loan.start_date = '2023' "
        "GROUP BY MONTH(loan.start_date)",
    ),
    (
        [AUTHOR],
        "",
        "How many authors are there per nationality?",
        "SELECT author.nationality, COUNT(*) FROM author GROUP BY author.nationality",
    ),
    (
        [BOOK],
        "book.genre = 'crime'",
        "What is the total price of the crime books?",
        "SELECT SUM(book.price) FROM book WHERE book.genre = 'crime'",
    ),
]


def task(tables: list[str], notes: str, message: str) -> str:
    lines = [*tables, f"Notes: {notes}" if notes else "", f"Message: {message}"]
    return "\n".join(filter(None, lines))


def reply(content: str | dict[str, str]) -> AssistantMessage:
    body = {"sql": content} if isinstance(content, str) else content
    return AssistantMessage(json.dumps(body, ensure_ascii=False))


LESSONS: tuple[Message, ...] = tuple(
    message
    for tables, notes, question, answer in _LESSONS
    for message in (UserMessage(task(tables, notes, question)), reply(answer))
)
