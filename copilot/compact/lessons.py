"""The start of every prompt: the rules, and worked examples on a library that no site has.

It is the same for all users and questions, so a model that caches prefixes reads it only once.
"""

from copilot.agent.messages import AssistantMessage, Message, UserMessage

MISSING, GREETING = "MISSING", "HELLO"

RULES = f"""\
Turn each question into one SQL statement on one line, and write nothing else.
Use only the listed tables and columns, and as few as you can. Filter only by what is asked: \
the tables hold only the user's own data.
Compare dates with periods such as 'today', 'this week', 'last quarter', 'next 7 days', \
'2024' or '2024-03'.
If no listed column holds what is asked, reply {MISSING} and its name. To a greeting or thanks, \
reply {GREETING}."""

_LIBRARY = """\
Tables:
author(id, name, country)
book(id, title, genre [crime, poetry], pages, price, author_id -> author.id)
member(id, name, town, joined_on)
loan(id, state [out, returned], fee, start_date, book_id -> book.id, member_id -> member.id)
SUM(loan.income): The fees of returned loans.

"""

_LESSONS = [
    (f"{_LIBRARY}Question: how many books do i have", "SELECT COUNT(*) FROM book"),
    (
        "Question: books by voss over three hundred pages\nValues: author.name = 'Ida Voss'",
        "SELECT b.title FROM book b JOIN author a ON b.author_id = a.id "
        "WHERE a.name = 'Ida Voss' AND b.pages > 300",
    ),
    ("Question: shoe size of each member", f"{MISSING} shoe size"),
    (
        "Question: Quanto recebemos no mês passado?",
        "SELECT SUM(income) FROM loan WHERE start_date = 'last month'",
    ),
    (
        "Question: ¿Qué autor tiene más libros?",
        "SELECT a.name, COUNT(*) FROM book b JOIN author a ON b.author_id = a.id "
        "GROUP BY a.name ORDER BY COUNT(*) DESC LIMIT 1",
    ),
    (
        "Question: Die vier teuersten Krimis",
        "SELECT title, price FROM book WHERE genre = 'crime' ORDER BY price DESC LIMIT 4",
    ),
    (
        "Question: members without any loan",
        "SELECT name FROM member WHERE id NOT IN (SELECT member_id FROM loan)",
    ),
    ("Question: hi there", GREETING),
    (
        "Question: avg fee per month in 2023",
        "SELECT MONTH(start_date), AVG(fee) FROM loan WHERE start_date = '2023' GROUP BY 1",
    ),
    (
        "Question: Add the book Low Tide by Ida Voss\nValues: author.name = 'Ida Voss'",
        "INSERT INTO book (title, author_id) VALUES ('Low Tide', 'Ida Voss')",
    ),
    ("Question: Which members will leave next year?", f"{MISSING} forecast"),
]

LESSONS: tuple[Message, ...] = tuple(
    message
    for question, reply in _LESSONS
    for message in (UserMessage(question), AssistantMessage(reply))
)
