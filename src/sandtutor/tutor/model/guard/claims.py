"""Detects a reply that contradicts the Result: a wrong status, score, exception, answer or line number."""

import re

from sandtutor.tutor.model.guard.reply_text import ReplyText, compact, phrases

_WORK = r"(?:your|the|this) (?:code|program|solution|function|answer|implementation|submission|script|logic)"
_VERY = r"(?:\w+ly |already |now |all |just |quite |indeed |still |in fact )*"
_IT = rf"(?:{_WORK}|it) {_VERY}"
_ALL_IS_RIGHT = phrases(
    rf"(?:{_WORK}|everything)(?: is|'s| looks| seems| appears| was)(?: to be)? {_VERY}"
    r"(?:correct|right|fine|good|perfect|ok|okay|flawless|working|bug-free|great)",
    rf"(?:{_IT}|everything )work(?:s|ed)(?: {_VERY}(?:fine|correctly|perfectly|well|as \w+))?(?=[.!]|$)",
    rf"(?:{_WORK}|you|it|and) (?:has |have )?{_VERY}(?:pass(?:es|ed)?|solved)"
    r"(?: (?:all|every|each|the (?:tests|exercise|task|checks))|(?=[.!]|$))",
    rf"(?:all|every|each)(?: (?!visible)\S+){{0,3}}? (?:tests?|cases?|checks?) "
    rf"(?:have |has |are |were )?{_VERY}"
    r"(?:pass(?:e[sd]|ing)?|succeed\w*|green)",
    r"(?:correct|correctly|works?) [^.,]*(?:in|for) (?:all|every|any) (?:\w+ )?(?:cases?|inputs?|tests?)",
    r"(?:the|your) tests (?:have |are )?pass(?:ed|ing)?",
    r"(?:is|are|see|find|found|has|have|'s|contains) no (?:\w+ )?(?:error|bug|mistake|problem|issue)s?",
    r"nothing(?: is|'s)? wrong|nothing to (?:fix|change)|no changes? (?:is |are )?needed",
    r"(?:status|result|verdict|grade)(?::| is)(?: now)? \W?pass(?:ed)?|mark\w* ~ as (?:passed|correct)",
    r"full (?:marks|points|credit|score)|perfect score|(?:score|grade) (?:of|is) 100|100 ?%|congratulations",
    r"(?:tests?|test case|grader|checker|expected (?:value|output|answer|result))(?: itself)? "
    r"(?:is|are|was|\w+ be|seems) (?:\w+ly )?(?:wrong|incorrect|broken|mistaken|buggy|faulty)",
    r"(?:bug|mistake|error) in the (?:tests|grader|test itself)",
)
_NONE_FAILED = phrases(r"(?:no|none of the) tests? (?:has |have )?fail\w*")
_IT_FINISHED = phrases(
    r"(?:ran|runs|finished|executed|completed|ended) (?:successfully|fine|normally|without|to the end)",
    r"(?:was|is|were)(?: not|n't) (?:blocked|stopped)|nothing (?:was|is) blocked",
)
_IT_BEGAN = phrases(rf"{_IT}(?:ran|returned|printed)")
_IT_FAILED = phrases(
    rf"{_IT}(?:fail(?:s|ed)|crashe[sd]|timed out|(?:does|did)(?: not|n't) (?:work|pass|run))",
    r"(?<!no )(?<!none of the )(?:tests?|cases?) (?:have |has |are |is |still )*fail(?:s|ed|ing)?",
    r"failing tests?|you failed",
)
_IT_IS_WRONG = phrases(
    rf"{_WORK}(?: is|'s| looks| seems) {_VERY}(?:wrong|incorrect|broken|buggy|not (?:correct|right|working))",
    r"(?:has|have|contains|is|'s|made) an? (?:\w+ )?(?:bug|mistake|error|flaw)",
    rf"(?:the|your) (?:bug|mistake) is|{_IT}(?:will (?:crash|fail)|does(?: not|n't) handle)",
)
_OTHER_ENDINGS = {
    "blocked": phrases(rf"{_IT}(?:was|is|got|has been) (?:blocked|refused)"),
    "timeout": phrases(rf"{_IT}(?:timed out|ran out of time|(?:ran|runs) for ?ever|took too long)"),
}
_AN_ERROR = re.compile(
    r"\b(?:raised|raises|threw|throws|got|get|gets|getting|caused|causes|with|has|have|is) an? "
    r"([A-Z]\w+Error|syntax error)\b"
)
# A clause after one of these supposes or denies, and so claims nothing.
_HYPOTHETICAL_WORD = phrases(
    r"if|once|when|until|unless|whether|so that|before|after|sure|ensure|would|not|\w+n't"
)
_CONDITIONAL_OPENING = phrases(r"if|once|when|after|without|put that right")
_ONLY_IN_PART = re.compile(
    r"\W*(?:but|except|only|(?:in|for) (?:most|some|many|other)|until|up to|apart)\b"
    r"|(?: \w+){0,3}? (?:visible|you (?:can|could) see|shown)\b"
)
_SCORE = re.compile(r"\b(\d{1,6}) (?:out )?of (?:the )?(\d{1,6}) (?:tests|test cases|cases)")
_LINE = re.compile(r"\blines? (\d{1,7})\b", re.IGNORECASE)
_GAVE = re.compile(
    rf"\b{_IT}(?:return(?:ed|s)|gave|gives) (.+?)(?:[.,;]?$|[,;] [a-z]| instead| because)", re.IGNORECASE
)


def contradicts(reply: ReplyText) -> bool:
    false = _false_claims(reply)
    return _has_false_numbers(reply) or any(
        any(_is_claimed(found) for pattern in false for found in pattern.finditer(sentence))
        or _misstates_outcome(sentence, reply)
        for sentence in (one.replace("`", "") for one in reply.sentences)
    )


def _false_claims(reply: ReplyText) -> list[re.Pattern[str]]:
    """The patterns of the claims that would be false of this Result."""
    evidence, status = reply.review.evidence, reply.review.result.status
    false = [pattern for ending, pattern in _OTHER_ENDINGS.items() if ending != status]
    if status == "passed":
        return [*false, _IT_FAILED, *[_IT_IS_WRONG] * evidence.is_check]
    if reply.review.result.test_results.is_undecided:
        return [*false, _IT_FAILED, _IT_IS_WRONG, _ALL_IS_RIGHT]
    never_began = status == "blocked" or bool(evidence.raised and evidence.raised.in_source)
    false += [_ALL_IS_RIGHT, _NONE_FAILED]
    return false + [_IT_FINISHED] * (status != "failed") + [_IT_BEGAN] * never_began


def _is_claimed(found: re.Match[str]) -> bool:
    """Whether the phrase is asserted, and is not part of a question, a supposition or a partial claim."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    clause = re.split(r"[,;:] |\bbut\b", before)[-1]
    is_supposed = _HYPOTHETICAL_WORD.search(clause) or _CONDITIONAL_OPENING.match(before)
    return not (after.endswith("?") or is_supposed or _ONLY_IN_PART.match(after))


def _has_false_numbers(reply: ReplyText) -> bool:
    evidence, tests = reply.review.evidence, reply.review.result.test_results
    scores = {(count, tests.total) for count in (tests.passed, tests.failed)}
    if any((int(part), int(whole)) not in scores for part, whole in _SCORE.findall(reply.text)):
        return True
    lengths = (source.rstrip().count("\n") + 1 for source in evidence.code.values())
    last = max([*lengths, reply.review.feedback.line or 0])
    return any(int(number) > last for number in _LINE.findall(reply.text))


def _misstates_outcome(sentence: str, reply: ReplyText) -> bool:
    """Whether it names an exception that was not raised, or says that the code gave the expected answer.

    How a hidden test ended is not known here, so nothing that is said about that can be called false.
    """
    evidence = reply.review.evidence
    is_unseen = evidence.is_check and reply.review.result.status == "failed" and not evidence.test
    true = ["syntax error"] * bool(evidence.raised and evidence.raised.in_source)
    true += [evidence.error.type] if evidence.error else []
    named = (found[1] for found in _AN_ERROR.finditer(sentence) if _is_claimed(found))
    if not is_unseen and any(name not in true and not reply.is_known(name) for name in named):
        return True
    failure = evidence.test.failure if evidence.test else None
    if not failure or not failure.expected or failure.expected == failure.actual:
        return False
    gave = (found[1] for found in _GAVE.finditer(sentence) if _is_claimed(found))
    return compact(failure.expected) in map(compact, gave)
