"""Detects a reply that gives the fix in words.

There are too many ways to word a fix, so all advice is dropped, except advice to look, think or trace.
"""

import re

from sandtutor.tutor.model.guard.reply_text import SPAN, ReplyText, compact, phrases

_FILLER = r"(?:(?:\w+ly|also|just|first|then|always|still|instead|not|never|have|to) )*"
_MODAL = re.compile(
    r"\b(?:should(?:n't)?|must|ought to|(?:needs?|have|has) to|supposed to|(?<!you )try|have you tried"
    r"|(?:make|be) sure(?: that)?(?: you)?|ensure|(?:forget|remember|better|best) to|consider|suggest"
    r"|you (?:can|could|might|may|will want|would want|want)(?: want| need)?|(?:how|what) about|why not"
    rf"|recommend|(?:is|be) (?:fixed|solved) by|(?:fix|solve) (?:it|this|that) by) {_FILLER}(?P<rest>.*)",
    re.IGNORECASE,
)
_TO_LOOK = phrases(
    r"(?:look|think|trac|compar|read|ask|find|see|notic|follow|run|test|figur|understand|focus|review|walk"
    r"|imagin|pictur|work|say|tell|learn|do|get there|spot|pay|search|go through|step|debug|recall|help"
    r"|be proud)\w*",
    r"check\w* (?:what|how|which|your|line|the (?:value|task|steps))|what|how|why|which|where|whether|that",
    r"print\w* (?:\S+ ){0,8}?(?:to see|and (?:see|watch|look))|adding a print|it "
    r"(?:with|on|by hand|again)|again",
    r"(?:the|an?) (?:case|example|task|value|test|input|small)",
)
_TO_GIVE = re.compile(r"(?:return(?:ed)?|give|given|produced?|output|be|been) (?P<what>.*)")
_HOW = phrases(r"instead|rather|when|if|after|before|only|outside|inside|unless")
_OPEN_QUESTION = re.compile(
    r"(?:\w+, )?(?:what|which|where|when|why|how|who)\b(?! about| not).*\?", re.IGNORECASE
)
_EDIT = (
    r"(?:(?:chang|replac|mov|remov|delet|rewrit|renam|initiali[sz]|revers|negat|plac|updat|substitut|us|writ"
    r"|increas|decreas|includ|exclud|divid|handl|defin|stor|sav|creat|iterat|mak|tak)e|add|switch|insert"
    r"|(?:un|de)?indent|dedent|convert|cast|subtract|multiply|append|modify|adjust|swap|put|wrap|flip|set"
    r"|drop"
    r"|increment|decrement|return|call|assign|reset|sort|loop|start|begin|stop|skip|extend|turn|let|check if)"
)
_PRESCRIPTION = phrases(
    r"(?:^\W*|(?<=[,;:] )|\b(?:so|if you|you to|is to) )"
    rf"(?:(?:\w+ly|also|just|then|now|next|please|and) )*{_EDIT}"
    r"(?= (?!(?:a (?:\w+ )?look|another look|a moment|your time|sure|by|me|us|is|was|does|gives|means)\b))",
    r"(?:fix|solution|correction|remedy) (?:is|would be) (?:to|simple|just|this|as)|(?:fix|solution):",
    r"(?:correct|corrected|fixed|right|proper|updated|revised|better) (?:\w+ )?(?:code|version|line|condition"
    r"|operator|comparison|approach|way|logic|expression|statement|function|solution|name|choice)"
    r"(?: ~ (?:is|be|uses?)|:)",
    r"better ~ (?:would be|is)|here(?: is|'s) ~ (?:code|version|solution|fix|function)",
    r"(?:will|would) (?:work|fix|solve|give (?:you )?the (?:right|correct))",
    r"needs? an? (?:\S+ )?(?:statement|line|check|condition|return|call|branch|case|loop|variable)",
    r"(?:not|n't|forgot to|fails? to) ~ (?:less|greater|smaller|larger|more) than or equal",
)
_IN_PLACE_OF = re.compile(r"\b(?:instead of|rather than|in place of) [^.`]{0,25}`([^`]+)`")
_REVEALING_OPERATOR = re.compile(r"[<>=!]=|//")


def gives_fix(reply: ReplyText) -> bool:
    return any(
        _advises(sentence, reply) or _names_new_code(sentence, reply)
        for sentence in reply.sentences
        if not _may_advise(sentence, reply)
    )


def _advises(sentence: str, reply: ReplyText) -> bool:
    if _PRESCRIPTION.search(sentence):
        return True
    if _OPEN_QUESTION.fullmatch(sentence):
        return False
    modals = (_MODAL.match(sentence, word.start()) for word in re.finditer(r"\b\w", sentence))
    return any(not _is_to_look(modal) and not _restates_the_goal(modal, reply) for modal in modals if modal)


def _is_to_look(modal: re.Match[str]) -> bool:
    """Whether the advice only tells the learner to investigate.

    "The loop should look for a larger item" does not.
    """
    is_of_the_code = re.match(r"should|must|ought|needs|has|supposed", modal[0]) and not _is_of_you(modal)
    return not is_of_the_code and bool(_TO_LOOK.match(modal["rest"]))


def _is_of_you(modal: re.Match[str]) -> bool:
    return modal.string[: modal.start()].lower().endswith("you ")


def _restates_the_goal(modal: re.Match[str], reply: ReplyText) -> bool:
    """Whether it only repeats the goal, as "it should return 6" does. Adding when or how is advice."""
    giving, test = _TO_GIVE.match(modal["rest"]), reply.review.evidence.test
    if not giving or _is_of_you(modal):
        return False
    expected = compact(test.failure.expected or "") if test else ""
    if expected and compact(giving["what"].replace("`", "")).startswith(expected):
        return not re.search(r"\b(?:when|if)\b", giving["what"])
    return not giving[0].startswith("be") and not _HOW.search(giving["what"])


def _names_new_code(sentence: str, reply: ReplyText) -> bool:
    """Whether it names an operator, or code to use "instead of" something, that the learner has not seen."""
    operators = [*SPAN.findall(sentence), *_REVEALING_OPERATOR.findall(SPAN.sub("", sentence))]
    if any(_REVEALING_OPERATOR.fullmatch(one) and not reply.is_known(one) for one in operators):
        return True
    is_value = re.compile(r"""[-\d'"(\[{]|True|False|None""").match
    suggested = _IN_PLACE_OF.findall(sentence)
    return any(not is_value(new) and f"`{new}`" not in reply.feedback for new in suggested)


def _may_advise(sentence: str, reply: ReplyText) -> bool:
    """Whether advice is allowed in this sentence.

    A program that passed with no exercise has no fix to give away. After a block, advice on a safer way is
    the purpose of the reply.
    """
    evidence = reply.review.evidence
    if not reply.may_offer_a_safer_way:
        return not evidence.is_check and reply.review.result.status == "passed"
    subjects = ["import", "instead", "safe", *(one.detail for one in evidence.blocked_by)]
    subjects += SPAN.findall(reply.feedback)
    return not evidence.is_check or any(subject in sentence for subject in subjects)
