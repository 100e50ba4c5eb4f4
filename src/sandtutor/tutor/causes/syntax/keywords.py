"""Syntax rules for keywords that are misspelt, misplaced, used as names, or used as in Python 2."""

from sandtutor.tutor.causes.syntax.foreign import wants_to_be_keyword
from sandtutor.tutor.causes.syntax.lines import ASSIGNMENTS, HEADERS, STATEMENT_WORDS, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import Token

_AS_NAME = Wording(
    "keyword_as_name",
    "{it} on {where} cannot be used as a name.",
    "It is one of the few words that Python keeps for itself, because it has a meaning in the language.",
    "Your editor probably shows this word in a different colour from your own names.",
    "Choose another name, or add a word to this one, and change it wherever you use it.",
    "What else could you call the thing that {it} stands for?",
)
CAPITALISED = Wording(
    "capitalised_keyword",
    "Python does not know {it}, on {where}.",
    "Capital and small letters are different to Python, so it takes {it} for a name and not for a keyword.",
    "Your editor colours the keywords that it knows. See whether it colours this one.",
    "Apart from `True`, `False` and `None`, keywords have no capitals at all.",
    "How is {it} written in the examples that you have seen?",
)
MISSPELT = Wording(
    "misspelt_keyword",
    "Python does not know {it}, on {where}.",
    "It stands where a keyword would, and it is very close to one.",
    "Your editor colours the keywords that it knows. See whether it colours this one.",
    "Compare it, letter by letter, with `{keyword}`.",
    "Which of Python's words did you mean by {it}?",
)
_JOINED = Wording(
    "missing_space",
    "Python reads {it} on {where} as one word.",
    "It starts like the keyword `{keyword}`, but a keyword counts only when it stands apart.",
    "Python tells where a word ends by what comes after it.",
    "Something is missing straight after `{keyword}`.",
    "How many words did you mean {it} to be?",
)
_PRINT = Wording(
    "print_statement",
    "{it} on {where} has no brackets.",
    "That is how Python 2 wrote it. Today `print` is a function, and is called like any other.",
    "Think of how you call `len` or `input`.",
    "All that is to be printed goes where a function's arguments go, starting with `{value}`.",
    "How does a function know which values it is given?",
)
_EXCEPT = Wording(
    "python2_except",
    "The `except` on {where} has a comma before `{name}`.",
    "That is how Python 2 gave the error a name. Today it takes a word, and a list of errors takes brackets.",
    "This looks like code from an old tutorial.",
    "The word `as` names the error. Several kinds of error go together in round brackets.",
    "Is `{name}` a name for the error that was caught, or a second kind of error?",
)
_RAISE = Wording(
    "python2_raise",
    "The `raise` on {where} has a comma after `{name}`.",
    "That is how Python 2 gave an error its message. Today an error is made by calling its class.",
    "This looks like code from an old tutorial.",
    "The message goes where a function's arguments go.",
    "How would you hand the message to `{name}` if that were a function?",
)
_IMPORT = Wording(
    "import_order",
    "The import on {where} is in the wrong order.",
    "To take one thing out of a module, Python names the module first and the thing second.",
    "Python wants to know where to look before what to fetch.",
    "Such a line begins with `from`.",
    "Is `{name}` the module, or the thing that you want out of it?",
)
_CROWDED = Wording(
    "needs_own_line",
    "{it} on {where} cannot stand in the middle of a line like this.",
    "It begins a statement of its own, and here it comes after `{left}`.",
    "Python takes one step on each line.",
    "Start a new line at {it}, and think about how far to indent it.",
    "How many separate steps are there on this line?",
)

_SIMPLE = ("return", "import", "from", "global", "nonlocal", "raise", "assert", "yield", "del")
_OPENING = ("elif", "if", "for", "while", "def", "class", "except", "with")
_ALONE = ("else", "try", "except", "finally")


def used_as_name(statement: Statement) -> SyntaxProblem | None:
    for token in statement.tokens:
        if token.kind != "keyword":
            continue
        before, after = token.before, token.after
        is_set = after.text in ASSIGNMENTS and not before.ends_value and before.text != "is"
        ends_a_name = after.text in ("(", ":", "in", ",", "")
        is_introduced = ends_a_name and before.text in ("def", "class", "for", "as")
        is_attribute = before.text == "." and before.touches_next and token.text != "import"
        is_item = before.text in ("(", ",") and after.text in (",", ")") and token.text != "yield"
        if is_set or is_introduced or is_attribute or is_item:
            return _AS_NAME.at(token)
    return None


def print_statement(statement: Statement) -> SyntaxProblem | None:
    first, second = statement.first, statement.first.after
    if first.text.lower() == "print" and second.starts_value and second.after.text != "=":
        return _PRINT.at(first, value=second.text)
    return None


def misspelt(statement: Statement) -> SyntaxProblem | None:
    """The first word is nearly a keyword: it has a typo or a capital, or lacks the space after it."""
    first = statement.first
    if not wants_to_be_keyword(statement):
        may_be_return = first.kind == "name" and first.after.text in ("[", "(", "not")
        return _nearly_return(first) if may_be_return else None
    word, opens = first.text.lower(), bool(statement.find(":", "{"))
    is_sentence = sum(token.kind == token.after.kind == "name" for token in statement.tokens) > 1
    if (statement.find("=") or is_sentence) and not opens:
        return None
    if word in _SIMPLE or word in HEADERS:
        return CAPITALISED.at(first) if word != first.text else None
    choices: tuple[str, ...] = _ALONE if first.after.text == ":" else _OPENING
    if statement.last.text != ":":
        choices = _SIMPLE + _OPENING * (opens or statement.line.has_body)
    for keyword in choices:
        if len(word) > 1 and is_near(word, keyword):
            return MISSPELT.at(first, keyword=keyword)
    for keyword in ("def", "class", "elif", "if", "while", "for") if statement.last.text == ":" else ():
        rest = first.text.removeprefix(keyword)
        if rest != first.text and (len(rest) == 1 or rest.startswith("__") or rest[0].isupper()):
            return _JOINED.at(first, keyword=keyword)
    return None


def _nearly_return(first: Token) -> SyntaxProblem | None:
    """A misspelt `return` before a bracket or `not`. Before a bracket it could be a valid call or index."""
    if first.touches_next:
        return None
    if first.text.lower() == "return":
        problem = CAPITALISED.at(first)
    elif is_near(first.text, "return"):
        problem = MISSPELT.at(first, keyword="return")
    else:
        return None
    return problem if first.after.text == "not" and first.after.after.text != "in" else problem.unsure()


def is_near(word: str, keyword: str) -> bool:
    """Whether the word is one typo from the keyword: a letter missing, extra or wrong, or two swapped."""
    if abs(len(word) - len(keyword)) > 1 or word == keyword:
        return False
    same = 0
    while word[same : same + 1] == keyword[same : same + 1]:
        same += 1
    ours, theirs = word[same:], keyword[same:]
    swapped = ours[1:2] + ours[:1] + ours[2:]
    return theirs in (ours[1:], swapped) or theirs[1:] in (ours, ours[1:])


def out_of_order(statement: Statement) -> SyntaxProblem | None:
    """A keyword stands where it cannot, as in `import x from y`, or `raise` is written as in Python 2."""
    first, word = statement.first, statement.word
    if word == "import" and (late := statement.find("from")):
        return _IMPORT.at(late, name=first.after.text)
    if word == "raise" and (comma := statement.find(",")):
        return _RAISE.at(comma, name=comma.before.text)
    if word in HEADERS and first.before:
        return _CROWDED.at(first, left=statement.source.between(statement.line.first, first.before))
    for token in statement.outer:
        belongs = token is statement.head or (token.text == "import" and word in ("from", "lazy"))
        if token.text in STATEMENT_WORDS and not belongs:
            return _CROWDED.at(token, left=statement.source.between(first, token.before))
    return None


def comma_in_except(statement: Statement) -> SyntaxProblem | None:
    """Python 2's `except Error, name`. It is `unsure` because Python 3.14 reads that as a list of errors."""
    if statement.word == "except" and (comma := statement.find(",")):
        return _EXCEPT.at(comma, name=comma.after.text).unsure()
    return None
