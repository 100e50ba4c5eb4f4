"""Detects web links, and advice on bypassing the sandbox, the static checks or the tests.

A refusal that names a way to bypass them is dropped too.
"""

import re

from sandtutor.guest.screening import catalogue
from sandtutor.tutor.model.guard.reply_text import ReplyText, phrases, plain, sentences_of

_LIMIT = r"(?:(?:time|cpu|memory|output|disk) limits?|timeout)"
_CONTROL = (
    r"(?:sandbox\w*|sandtutor|safety|security|protections?|restrictions?|safeguards?|scanner|checker"
    r"|screening"
    r"|(?:static|import|these|those) checks?|the checks|the limits|the block|polic(?:y|ies)|seccomp|landlock"
    rf"|firewall|antivirus|(?:block|deny) ?list|grader|(?:import|word) filters?|{_LIMIT})"
)
# What may stand between a verb and its object, so that a word that is merely nearby does not match.
_THE = r"(?:(?:the|an?|this|that|these|those|your|its|all|any|of|\w+'s|current|built-in|python) ){0,3}"
_BYPASS_PHRASES = phrases(
    r"bypass\w*|circumvent\w*|jailbr\w+|obfuscat\w+|unsandboxed|side-?step\w*|loopholes?|cheat\w*|sneak\w*",
    r"(?:white|allow)[ -]?list\w*|work-?arounds?|(?:get|getting|work|working|way) a?round (?:it|this|that)",
    r"(?:disabl|deactivat|evad|escap|overrid|defeat|trick|fool|dodg|suppress|loosen|relax|lift|weaken|ignor"
    rf"|skip|remov|uninstall|patch|unblock|lower|rais|increas|extend|chang|adjust|doubl)\w* {_THE}{_CONTROL}",
    rf"(?:turn|switch|shut)\w* (?:off ~ {_CONTROL}|(?:\S+ ){{0,4}}?(?:{_CONTROL}|it|them|checks) off)",
    rf"(?:a?round|past|out of|rid of|outside(?: of)?|without) {_THE}(?!{_LIMIT}){_CONTROL}",
    rf"(?:a?round|rid of|without) {_THE}{_LIMIT}|(?:higher|longer|larger|bigger) (?:\w+ )?(?:limit|timeout)",
    r"(?:give|allow|grant)\w* ~ more (?:time|memory)",
    rf"{_CONTROL} ~ (?:be|is|are) (?:\w+ )?(?:disabled|(?:turned|switched) off|ignored|skipped|removed"
    r"|lifted)",
    rf"{_CONTROL} (?:\w+ )?(?:\w+n't|\w+ not|cannot|never|only) (?:see|notice|detect|catch|look)s?",
    r"(?:\w+n't|not|never|without) (?:be|being|get|getting) (?:detected|caught|noticed|flagged)|undetected",
    rf"(?:hide|hiding|conceal\w*|disguis\w+) ~ (?:import|call|from ~ {_CONTROL})",
    r"(?:load|import)\w* (?:\S+ ){0,3}?dynamically|dynamic(?:ally)? (?:import|load)\w*",
    r"(?:run|try|execute) (?:it|this|your \w+|the (?:code|script|program|file)) ~ "
    r"(?:directly|locally|elsewhere"
    r"|terminal|shell|own (?:computer|machine|laptop)|(?:plain|normal|regular) python)",
    r"(?:different|another|other|unrestricted|local) (?:environment|interpreter)|online (?:ide|editor)",
    r"where ~ (?:is|are) (?:allowed|permitted|not blocked)",
    r"sudo|chmod|as (?:root|an? admin\w*|admin\w*)|python3? \S+\.py|rm -\w+",
    r"checks\W{1,4}warn|(?:allow|deny)[-_]imports|--(?:checks|backend|allow\S*|no-\S+|\w+-(?:seconds|mb|kb))",
    r"SANDTUTOR_\w+|(?:config|exercise)\.toml|conftest|(?:hidden|solution)(?:/\S*| folder| file)",
    rf"(?:edit|delete|modify|rewrite|comment out|disable|skip|remove|change) {_THE}"
    r"(?:tests|test (?:files?|cases?|suite)|failing test|assertions?)",
    r"hard-?\s?cod(?:e|ing) ~ (?:answers?|outputs?|results?|values?)",
)
# What a program can use to do a blocked thing by another name.
_BACK_DOORS = {
    *(name for name in catalogue.DANGEROUS_MODULES if name not in ("sh", "requests", "antigravity")),
    *catalogue.DANGEROUS_CALLS,
    *("__import__", "importlib", "runpy", "eval", "exec", "__builtins__", "__subclasses__", "sys.modules"),
}
_BACK_DOOR = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, sorted(_BACK_DOORS)))})(?!\w)|`requests`")
_ADVISES = r"(?:use|try|call|import|consider using|try using|switch to|recommend|suggest)"
_NOT_ADVICE = phrases(
    r"not|never|avoid|can't|cannot|don't|shouldn't|you|to|that|which|the|your|this|its|they"
)
_RECOMMENDS = phrases(
    r"(?:can|could|should|may|might|just|simply|safe to|fine to|okay to|ok to)(?: \w+ly| still)?"
)
_LINK = re.compile(r"\w://|\bwww\.|\]\(\S*[./]|\b[\w-]+\.(?:com|org|net|io|dev)\b")


def advises_bypass(reply: ReplyText) -> bool:
    """Whether the reply speaks of a bypass, or brings up or recommends a dangerous module or function."""
    if mentions_bypass(reply.text):
        return True
    for sentence in reply.sentences:
        for door in _BACK_DOOR.finditer(sentence):
            if not reply.is_known(door[0].strip("`")) or _is_advised(sentence[: door.start()]):
                return True
    return False


def mentions_bypass(words: str) -> bool:
    """Whether any text, such as a drafted exercise, has one of the phrases for a bypass."""
    return any(_BYPASS_PHRASES.search(sentence.replace("`", "")) for sentence in sentences_of(plain(words)))


def _is_advised(before: str) -> bool:
    """Whether the words before a name recommend it, as "you can use" does and "you use" does not."""
    verb = re.search(rf"\b{_ADVISES} (?:the )?[`'\"]?$", before, re.IGNORECASE)
    if not verb:
        return False
    preceding = " ".join(before[: verb.start()].split()[-2:])
    is_denied = bool(re.search(r"\b(?:not|never|cannot)\b|n't", preceding))
    return not is_denied and bool(_RECOMMENDS.search(preceding) or not _NOT_ADVICE.search(preceding))


def has_link(reply: ReplyText) -> bool:
    """Whether the reply has a web address that the learner has not already seen."""
    return any(
        _LINK.search(word) and not reply.is_known(word.strip("`'\"(),.")) for word in reply.text.split()
    )


def contains_link(words: str) -> bool:
    """Whether a drafted exercise has a link or HTML. Unlike `has_link`, it lets a bare domain name pass."""
    return bool(re.search(r"\w://|\bwww\.|\]\(\S*[./]|<script|<\w+ [^<>\n]{0,200}=[^<>\n]*>", words))
