from django.db.models import Case, Expression, F, TextField, Value, When
from django.db.models.functions import Cast, Concat, Left, StrIndex
from django.db.models.lookups import Exact, IsNull, Regex

MASK = "***"
# A whole address and nothing else: the text before the @ in a note or a password stays hidden.
EMAIL = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"


def mask(value: F | Expression, *, is_text: bool) -> Expression:
    """The SQL that hides a value, so that no query sees more. Null and empty text stay."""
    cases = [When(IsNull(value, True), then=Value(None))]
    if is_text:
        text = Cast(value, TextField())
        mailbox = Left(text, StrIndex(text, Value("@")))
        masked_address = Concat(mailbox, Value(MASK), output_field=TextField())
        cases.append(When(Exact(text, ""), then=Value("")))
        cases.append(When(Regex(text, EMAIL), then=masked_address))
    return Case(*cases, default=Value(MASK), output_field=TextField())
